// Each job has an async scope of its own, so that what one puts in an AsyncLocalStorage reaches no other.
import { AsyncResource } from 'node:async_hooks';
import { Ambient } from '../support/ambient.js';
import type { Task } from './task.js';

const NAME = 'YardmasterJob';
const SCOPES_AT_A_TIME = 64;

/** Where Node keeps a resource's values: up to version 22, and from 24. */
const STORES = new Set(['kResourceStore', 'context_frame']);

/** The package may be loaded in the course of a request, and Node has no call that leaves every storage. */
const emptyScope = new AsyncResource(NAME);
for (const symbol of Object.getOwnPropertySymbols(emptyScope))
  if (STORES.has(symbol.description ?? '')) Reflect.set(emptyScope, symbol, undefined);

const unused: AsyncResource[] = [];

/** The job that started the calling code. Tracing slows every promise, so it begins only after a crash. */
export const origin = new Ambient<Task>();

let tracesEveryJob = false;

export function traceEveryJob(): void {
  tracesEveryJob = true;
}

export function isTraced({ stored }: Task): boolean {
  return tracesEveryJob || stored.fields.crashes !== undefined;
}

/** A new scope, in which no storage has a value. They are made many at a time, which halves their cost. */
export function newScope(): AsyncResource {
  if (unused.length === 0) emptyScope.runInAsyncScope(makeScopes);
  return unused.pop() as AsyncResource;
}

function makeScopes(): void {
  while (unused.length < SCOPES_AT_A_TIME) unused.push(new AsyncResource(NAME));
}
