// What a job sees as `job.batch`.
import type { BatchCounts, JobBatch } from '../../job/batch.js';
import type { StoredJob } from '../../job/payload.js';
import { YardmasterError } from '../../support/errors.js';
import { isRecord } from '../../support/options.js';
import type { Batches } from './batches.js';

/** The id of the batch that a job is a member of. */
export function batchIdOf(stored: StoredJob): string | undefined {
  const id = stored.tie('batch');
  return typeof id === 'string' ? id : undefined;
}

/** The name under which cancel.lua marks a job's batch. */
export function batchMarkOf(stored: StoredJob): string | undefined {
  const id = batchIdOf(stored);
  return id && `batch:${id}`;
}

export function jobBatch(stored: StoredJob, batches: Batches): JobBatch | undefined {
  const id = batchIdOf(stored);
  if (id) return new MemberView(id, batches);
  const [callback, counts] = [stored.tie('callback'), stored.fields.batch_counts];
  if (!isRecord(callback) || !isRecord(counts)) return undefined;
  return new CallbackView(String(callback.batch), counts as unknown as BatchCounts);
}

class MemberView implements JobBatch {
  readonly #batches: Batches;

  constructor(
    readonly id: string,
    batches: Batches,
  ) {
    this.#batches = batches;
  }

  add(jobs: unknown): Promise<void> {
    return this.#batches.add(this.id, jobs);
  }

  counts(): Promise<BatchCounts> {
    return this.#batches.store.counts(this.id);
  }
}

class CallbackView implements JobBatch {
  readonly total: number;
  readonly succeeded: number;
  readonly failed: number;
  readonly dropped: number;
  readonly pending: number;

  constructor(
    readonly id: string,
    counts: BatchCounts,
  ) {
    this.total = counts.total;
    this.succeeded = counts.succeeded;
    this.failed = counts.failed;
    this.dropped = counts.dropped;
    this.pending = counts.pending;
  }

  async add(): Promise<void> {
    throw new YardmasterError(
      'BATCH_MISUSED',
      'A callback is not a member of its batch, and cannot add to it. Start the next with app.batch().',
    );
  }

  async counts(): Promise<BatchCounts> {
    const { id: _id, ...counts } = this;
    return counts;
  }
}
