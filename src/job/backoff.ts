import { HOUR, SECOND } from '../support/duration.js';

/** Sidekiq's wait before a retry, in milliseconds: 15 s or so at first, and about 20 days over 25 retries. */
export function backoff(earlierFailures: number): number {
  const jitter = Math.floor(Math.random() * 10 * (earlierFailures + 1));
  return (earlierFailures ** 4 + 15 + jitter) * SECOND;
}

/** The wait before another look for a job's worker: short during a deploy, and longer as hope fades. */
export function unknownWorkerBackoff(waitedSoFar: number): number {
  return Math.min(5 * SECOND + waitedSoFar / 4, HOUR) * (1 + Math.random());
}
