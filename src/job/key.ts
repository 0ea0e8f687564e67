import { hash } from 'node:crypto';
import { types } from 'node:util';
import stringify from 'safe-stable-stringify';
import { YardmasterError } from '../support/errors.js';
import { callable, quote } from '../support/options.js';

/** Picks, from a job's arguments as they were enqueued, what it has in common with other jobs: a tenant, say. */
export type KeyFunction<Args extends readonly unknown[]> = (...args: Args) => unknown;

const PLAIN_KEY = /^[\w:.@-]{1,100}$/;

export const FINGERPRINT_LENGTH = 27;

export const keyFunction = callable<KeyFunction<readonly unknown[]>>();

/** What `key` returns for `args`, as text. `option` names it in an error. */
export function keyOf(
  option: string,
  key: KeyFunction<readonly unknown[]>,
  args: readonly unknown[],
): string {
  const value = key(...args);
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint')
    return String(value);
  if (typeof value === 'boolean' || (typeof value === 'object' && value !== null && isData(value))) {
    return canonical(value);
  }
  // Else a slip such as a misspelt property would put every job under one key.
  throw new YardmasterError(
    'INVALID_ARGUMENTS',
    `${option}.key returned ${quote(value)}. Return a string, a number or JSON.`,
  );
}

/** JSON in which the order of object keys makes no difference. */
export function canonical(value: unknown): string {
  return stringify(value) ?? '';
}

/** Fit for a Redis key, and readable where it can be. */
export function tidyKey(key: string): string {
  return PLAIN_KEY.test(key) ? key : `#${fingerprint(key)}`;
}

export function fingerprint(text: string): string {
  return hash('sha256', text, 'base64url').slice(0, FINGERPRINT_LENGTH);
}

function isData(value: object): boolean {
  return !(types.isPromise(value) || types.isMap(value) || types.isSet(value));
}
