import { restoreBigIntegers } from '../../job/json-text.js';
import type { Payload, StoredJob } from '../../job/payload.js';

/** The latest time that a `Date` can hold. */
const END_OF_TIME = 8.64e15;

/** A job's fields, with big integers restored outside `args` too. */
export function exactFields({ json, fields }: StoredJob): Payload {
  try {
    if (/[:,[\s]-?\d{16}/.test(json)) restoreBigIntegers(json, fields);
  } catch (error) {
    // Only `args` has a limit on its depth, and nothing so deep is shown.
    if (!(error instanceof RangeError)) throw error;
  }
  return fields;
}

/** Whole milliseconds that any page can format, whatever another client wrote. */
export function toTime(ms: number | undefined): number | null {
  return ms === undefined ? null : Math.round(Math.max(0, Math.min(ms, END_OF_TIME)));
}

export function lastFailedAt(job: StoredJob | undefined): number | undefined {
  return job?.time('retried_at') ?? job?.time('failed_at');
}
