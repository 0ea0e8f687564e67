// Each job has an async scope of its own, so that what one puts in an AsyncLocalStorage reaches no other.
import { AsyncResource } from 'node:async_hooks';
import { Ambient } from '../support/ambient.js';
import type { Task } from './task.js';

const NAME = 'YardmasterJob';

/** Made as the package loads, before any storage has a value. */
const emptyScope = new AsyncResource(NAME);

/** The job that started the calling code. Tracing slows every promise, so only jobs that have met a crash have it. */
export const origin = new Ambient<Task>();

export function isTraced({ stored }: Task): boolean {
  return stored.fields.crashes !== undefined;
}

/** Runs `work` with no value in any storage. */
export function inEmptyScope<Result>(work: () => Result): Result {
  return emptyScope.runInAsyncScope(inOwnScope<Result>, undefined, work);
}

/** `work` sees its caller's values, and what it enters stays with it. */
export function inOwnScope<Result>(work: () => Result): Result {
  return new AsyncResource(NAME).runInAsyncScope(work);
}
