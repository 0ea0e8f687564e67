import { brand } from './brand.js';

/** The stable part of an error: messages may be reworded, codes are not. */
export type ErrorCode =
  | 'INVALID_OPTION'
  | 'INVALID_SELECTOR'
  | 'INVALID_CONFIG'
  | 'INVALID_ARGUMENTS'
  | 'INVALID_JOB'
  | 'INVALID_APP'
  | 'JOB_TOO_LARGE'
  | 'TRANSACTION_TOO_LARGE'
  | 'DUPLICATE_WORKER'
  | 'UNKNOWN_WORKER'
  | 'UNKNOWN_JOB'
  | 'ACTION_REFUSED'
  | 'UNKNOWN_RULE'
  | 'UNKNOWN_PROCESS'
  | 'PROCESS_EMBEDDED'
  | 'RULE_REFUSED'
  | 'DUPLICATE_CRON'
  | 'UNKNOWN_CRON'
  | 'UNKNOWN_BATCH'
  | 'BATCH_MISUSED'
  | 'QUEUE_CONFLICT'
  | 'ENQUEUE_FAILED'
  | 'REDIS_UNAVAILABLE'
  | 'REDIS_REFUSED'
  | 'REDIS_UNSUITABLE'
  | 'PROCESS_CRASHED'
  | 'THREAD_CRASHED'
  | 'LEASE_LOST'
  | 'NOT_RUNNING'
  | 'JOBS_CAPTURED'
  | 'ASSERTION_FAILED'
  | 'TOO_MANY_RUNS'
  | 'TIMEOUT'
  | 'CANCELLED'
  | 'EXPIRED'
  | 'DROPPED'
  | 'JOB_FAILED'
  | 'INVALID_RESULT'
  | 'RESULT_TIMEOUT'
  | 'SHUTDOWN'
  | 'CLOSED';

/** Every error that Yardmaster raises. Its message names the cause and the fix, so it needs no stack trace. */
export class YardmasterError extends Error {
  /** The same in its subclasses. `instanceof` tells them apart, also across copies of the package. */
  override name = 'YardmasterError';
  /** Branch on this, since `message` may be reworded. */
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
brand(YardmasterError, 'YardmasterError', ['code']);

export function isOurError(error: unknown): error is YardmasterError {
  return error instanceof YardmasterError;
}
