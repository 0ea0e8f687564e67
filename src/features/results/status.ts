import { storable } from '../../job/stored-error.js';
import { YardmasterError } from '../../support/errors.js';
import { type ErrorSummary, summarize } from '../../support/thrown.js';

type State = UnfinishedState | 'done' | 'failed' | 'cancelled' | 'expired' | 'dropped' | 'unknown';
type UnfinishedState = (typeof UNFINISHED)[number];

const UNFINISHED = ['scheduled', 'queued', 'running', 'retrying'] as const;

/** What `W.status()` resolves to. */
export interface JobStatus<Result = unknown> {
  /** A job that waits at a limit or a hold is `queued`. One that is `unknown` never was, or is no longer kept. */
  state: State;
  /** The latest attempt that has started, or 0. */
  attempt: number;
  /** The latest value given to `job.progress()`. */
  progress?: unknown;
  /** What `perform` returned, once the job is `done`. */
  result?: Result;
  /** Why the latest attempt failed, or why the result of a job that is `done` could not be kept. */
  error?: ErrorSummary;
}

/** A job's record, as scripts give it. The last three are JSON. */
export interface JobRecord {
  state?: State;
  attempt?: string;
  progress?: string;
  result?: string;
  error?: string;
}

export function toStatus({
  state = 'unknown',
  attempt = '0',
  progress,
  result,
  error,
}: JobRecord): JobStatus {
  return {
    state,
    attempt: Number(attempt),
    ...(progress && { progress: JSON.parse(progress) }),
    ...(result && { result: JSON.parse(result) }),
    ...(error && { error: JSON.parse(error) }),
  };
}

export function hasEnded({ state }: Pick<JobRecord, 'state'>): boolean {
  return !UNFINISHED.includes(state as UnfinishedState);
}

/** The JSON of a status's `error`. */
export function describeError(error: Error): string {
  return JSON.stringify(storable(summarize(error)));
}

/** The result of a job that has ended. Throws if it has none. */
export function resultOf({ state, result, error }: JobStatus, jid: string): unknown {
  switch (state) {
    case 'done':
      if (error) throw new YardmasterError('INVALID_RESULT', error.message);
      return result;
    case 'failed':
      throw failed(error);
    case 'cancelled':
      throw new YardmasterError('CANCELLED', 'The job was cancelled.');
    case 'expired':
      throw new YardmasterError('EXPIRED', 'The job did not start within its expiresIn, and was discarded.');
    case 'dropped':
      throw new YardmasterError('DROPPED', 'The job was dropped by a rule, or deleted by an operator.');
    default:
      throw new YardmasterError(
        'UNKNOWN_JOB',
        `Nothing is known of job ${jid}. Check the jid, or raise keepResult if the job ended a while ago. ` +
          'If app.transactional() is holding the job, wait for its result after that has resolved.',
      );
  }
}

function failed(error: JobStatus['error']): YardmasterError {
  const unexplained = 'The job was killed by crashes or an operator, or had no worker. See the dead set.';
  const failure = new YardmasterError('JOB_FAILED', error?.message ?? unexplained, { cause: error });
  return Object.assign(failure, { name: error?.name ?? failure.name });
}
