import type { RedisError } from '../store/redis-error.js';
import { brand } from '../support/brand.js';
import { YardmasterError } from '../support/errors.js';

/** Redis was away or refused the jobs. `cause` says which. */
export class EnqueueError extends YardmasterError {
  /**
   * `'no'`: the job is not in Redis and never will be. `'maybe'`: it was sent, and no answer came or the call
   * failed partway.
   */
  readonly written: 'no' | 'maybe';

  /** @internal */
  constructor(cause: RedisError, mayHaveRun: boolean) {
    const outcome = mayHaveRun
      ? 'The job may have been written, so enqueueing it again could run it twice.'
      : 'The job was certainly not written.';
    super('ENQUEUE_FAILED', `${outcome} ${cause.message}`, { cause });
    this.written = mayHaveRun ? 'maybe' : 'no';
  }
}
brand(EnqueueError, 'EnqueueError');

/** `performBulk` stopped part of the way, at bad input or a failed call. It has the `code` of its `cause`. */
export class BulkError extends YardmasterError {
  /** The jobs that were enqueued, which are the first ones given. Carry on from `jids.length`. */
  readonly jids: readonly string[];
  /** Whether the slice after those may be in Redis too. */
  readonly written: 'no' | 'maybe';

  /** @internal */
  constructor(cause: Error, jids: readonly string[], read: number) {
    const code = cause instanceof YardmasterError ? cause.code : 'ENQUEUE_FAILED';
    const progress = `performBulk() had accepted ${read} jobs, and enqueued the first ${jids.length}: see error.jids.`;
    super(code, read > 0 ? `${cause.message} (${progress})` : cause.message, { cause });
    this.jids = jids;
    this.written = cause instanceof EnqueueError ? cause.written : 'no';
  }
}
brand(BulkError, 'BulkError');
