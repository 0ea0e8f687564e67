import { betterThan } from '../harness/targets.js';

const FIRST_JOBS = 1000;
const JOBS = 30_000;

export const method = `The growth of Redis's used_memory for ${JOBS} more waiting jobs. One run.`;

export const runsOnce = true;

export const cases = [
  { rows: [{ figure: 'bytes', label: 'bytes/job', better: 'lower', targets: [betterThan('bullmq')] }] },
];

export async function run(trial) {
  // Read with the producer gone, so that its buffers are not counted.
  async function memoryAfter(jobs) {
    const producer = await trial.spawn('producer');
    await producer.call('fill', { jobs });
    await producer.exit();
    return trial.redis.usedMemory();
  }
  // The first jobs pay for scripts and bookkeeping.
  const before = await memoryAfter(FIRST_JOBS);
  const after = await memoryAfter(JOBS);
  await trial.redis.expectJobs(FIRST_JOBS + JOBS);
  return { bytes: (after - before) / JOBS };
}
