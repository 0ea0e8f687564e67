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

/** The name under which cancel.lua marks a batch. */
export function batchMark(id: string): string {
  return `batch:${id}`;
}

export function batchMarkOf(stored: StoredJob): string | undefined {
  const id = batchIdOf(stored);
  return id && batchMark(id);
}

export function jobBatch(stored: StoredJob, batches: Batches): JobBatch | undefined {
  const id = batchIdOf(stored);
  if (id)
    return withMethods(
      { id },
      { add: (jobs) => batches.add(id, jobs), counts: () => batches.store.counts(id) },
    );

  const [callback, counts] = [stored.tie('callback'), stored.fields.batch_counts];
  if (!isRecord(callback) || !isRecord(counts)) return undefined;
  const { total, succeeded, failed, dropped, pending } = counts as unknown as BatchCounts;
  const final = { total, succeeded, failed, dropped, pending };
  return withMethods(
    { id: String(callback.batch), ...final },
    { add: refuseToAdd, counts: async () => final },
  );
}

/** The methods are inherited, so that the rest can be spread into a log line or another job's arguments. */
function withMethods(
  data: Omit<JobBatch, 'add' | 'counts'>,
  methods: Pick<JobBatch, 'add' | 'counts'>,
): JobBatch {
  return Object.assign(Object.create(methods), data);
}

async function refuseToAdd(): Promise<never> {
  throw new YardmasterError(
    'BATCH_MISUSED',
    'A callback is not a member of its batch, and cannot add to it. Start the next with app.batch().',
  );
}
