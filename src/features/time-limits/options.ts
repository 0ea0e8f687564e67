import type { Definition } from '../../job/definition.js';
import type { StoredJob } from '../../job/payload.js';
import { DAY, type Duration, durationBetween } from '../../support/duration.js';

export interface TimeLimitOptions {
  /**
   * Fails an attempt that takes longer, and aborts `job.signal`. In a thread capsule it also kills the job. Set it well
   * above the slowest healthy run, or those fail and are retried. Default: none, so a job that hangs keeps its slot.
   */
  timeout?: Duration;
  /**
   * Discards a job that has not started this long after it was first due. For work that is worthless when late: a
   * backlog or an outage that lasts longer discards it too. Default: never.
   */
  expiresIn?: Duration;
}

/** A timer can wait no longer. */
const LONGEST_TIMEOUT = 24 * DAY;

export const TIME_LIMIT_OPTIONS = {
  timeout: durationBetween(1, LONGEST_TIMEOUT),
  expiresIn: durationBetween(1, 3650 * DAY),
};

/** In milliseconds. The job's own comes before its worker's. */
export function timeoutOf({ fields }: StoredJob, worker: Definition | undefined): number | undefined {
  const own = fields.timeout_ms;
  return isSpan(own) ? Math.min(own, LONGEST_TIMEOUT) : (worker?.features.timeout as number | undefined);
}

export function expiryOf({ fields }: StoredJob, worker: Definition | undefined): number | undefined {
  const own = fields.expires_in_ms;
  return isSpan(own) ? own : (worker?.features.expiresIn as number | undefined);
}

function isSpan(value: unknown): value is number {
  return typeof value === 'number' && value > 0;
}
