import { toError } from '../support/thrown.js';
import { encodeValue } from './encode.js';

/** What `perform` returned, as JSON, or why it cannot be kept. For `undefined` it has neither. */
export interface Returned {
  readonly json?: string;
  readonly problem?: string;
}

/** Never throws, since the job has succeeded whatever it returned. */
export function encodeReturned(worker: string, value: unknown, most: number): Returned {
  try {
    return value === undefined ? {} : { json: encodeValue(worker, 'result', value, most) };
  } catch (thrown) {
    return { problem: toError(thrown).message };
  }
}
