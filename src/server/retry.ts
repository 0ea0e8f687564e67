// Decides what becomes of a job that did not succeed. The fields and their meanings are Sidekiq's.

import { backoff, unknownWorkerBackoff } from '../job/backoff.js';
import type { Definition } from '../job/definition.js';
import type { Job } from '../job/job.js';
import type { Edits, StoredJob } from '../job/payload.js';
import { Fatal, RetryLater } from '../job/verdicts.js';
import { duration, SECOND, WEEK } from '../support/duration.js';
import { Place } from '../support/options.js';
import { toError } from '../support/thrown.js';
import type { Move } from './claim.js';
import { crashesAtDeath, NO_CRASHES } from './crashes.js';
import { errorFields } from './error-fields.js';

/** A run that came to an end shows that the job has a worker, and does not kill its process. */
const CLEARED_BY_A_RUN: Edits = { unknown_since: undefined, ...NO_CRASHES };

export interface Attempt {
  readonly stored: StoredJob;
  readonly worker: Definition;
  readonly job: Job;
}

/** The job has either failed with an `error`, or thrown a `request` to wait. */
export interface Verdict {
  readonly move: Move;
  readonly error?: Error;
  /** What Redis keeps instead of `error`, if that is too long for it. */
  readonly storedError?: Error;
  /** The job did not come to an end of its own, so it counts as no attempt. */
  readonly isForCrashes?: boolean;
  readonly request?: RetryLater;
}

export async function judge(
  attempt: Attempt,
  thrown: unknown,
  now: number,
  maxRetries: number,
): Promise<Verdict> {
  const { stored, worker, job } = attempt;
  if (thrown instanceof RetryLater) {
    const { delay, pauseKey } = thrown;
    const json = stored.with({
      ...CLEARED_BY_A_RUN,
      queue: job.queue,
      ...(!pauseKey && { enqueued_at: undefined }),
    });
    return { request: thrown, move: { to: 'schedule', delay, json, pauseKey } };
  }

  const error = toError(thrown);
  const { retry: stated } = stored.fields;
  const retry = typeof stated === 'boolean' ? stated : (stored.integer('retry') ?? worker.retry);
  const isFatal = error instanceof Fatal;
  if (retry === false && !isFatal) return { error, move: { to: 'discarded' } };

  const json = stored.with(failureFields(stored, job.queue, error, now));
  if (!isFatal && hasRetriesLeft(stored, retry, now, maxRetries)) {
    return { error, move: { to: 'retry', delay: await retryDelay(attempt, error), json } };
  }
  await announceExhaustion(worker, job, error);
  return { error, move: { to: stored.fields.dead === false ? 'discarded' : 'dead', json } };
}

/** For a job that has crashed too often. It is kept whatever its `retry` says. */
export async function judgeCrashes(
  { stored, worker, job }: Attempt,
  error: Error,
  now: number,
  skipsHook: boolean,
): Promise<Verdict> {
  if (!skipsHook) await announceExhaustion(worker, job, error);
  const json = stored.with({
    ...errorFields(stored, error, now),
    ...crashesAtDeath(stored),
    queue: job.queue,
  });
  return { error, isForCrashes: true, move: { to: 'dead', json } };
}

/** The next deploy may bring the worker, so the job is kept whatever its `retry` says, and uses no attempt. */
export function judgeUnknown(stored: StoredJob, queue: string, error: Error, now: number): Move {
  const since = stored.time('unknown_since') ?? now;
  const json = stored.with({ ...errorFields(stored, error, now), queue, unknown_since: new Date(since) });
  return now - since < WEEK
    ? { to: 'retry', delay: unknownWorkerBackoff(now - since), json }
    : { to: 'dead', json };
}

export async function announceExhaustion(
  worker: Definition | undefined,
  job: Job,
  error: Error,
): Promise<void> {
  try {
    await worker?.retriesExhausted?.(job, error);
  } catch (thrown) {
    job.log.error('retriesExhausted failed', { error: toError(thrown) });
  }
}

function failureFields(stored: StoredJob, queue: string, error: Error, now: number): Edits {
  const retryQueue = stored.text('retry_queue');
  const fields = errorFields(stored, error, now, stored.fields.backtrace);
  fields.retry_count = stored.failures;
  fields[stored.failures === 0 ? 'failed_at' : 'retried_at'] = new Date(now);
  fields.queue = retryQueue ?? queue;
  if (retryQueue) fields.routed = undefined;
  return Object.assign(fields, CLEARED_BY_A_RUN);
}

function hasRetriesLeft(
  stored: StoredJob,
  retry: number | boolean,
  now: number,
  maxRetries: number,
): boolean {
  if (typeof retry === 'number' && stored.failures >= retry) return false;
  const { retry_for: retryFor } = stored.fields;
  if (typeof retryFor !== 'number') return retry !== true || stored.failures < maxRetries;
  return stored.failures === 0 || now <= (stored.time('failed_at') ?? now) + retryFor * SECOND;
}

async function retryDelay({ stored, worker, job }: Attempt, error: Error): Promise<number> {
  try {
    const chosen = await worker.retryIn?.(job.attempt, error);
    if (chosen != null) return duration(chosen, Place.inCode(`The result of ${worker.name}'s retryIn`));
  } catch (thrown) {
    job.log.error('retryIn failed, so the default back-off applies', { error: toError(thrown) });
  }
  return backoff(stored.failures);
}
