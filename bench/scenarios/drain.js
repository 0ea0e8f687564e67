import { drainBacklog, sizedByTime, spawnPair } from '../harness/passes.js';
import { timesBestPeer, timesBetter } from '../harness/targets.js';

export const method = `One process works off a backlog, sized by time. The clock runs from the start of the first
  job until Redis has the completion of the last.`;

export const cases = [1, 10, 100].map((concurrency) => ({
  name: `concurrency ${concurrency}`,
  concurrency,
  rows: [
    {
      figure: 'rate',
      label: 'jobs/s',
      better: 'higher',
      targets: [timesBetter(5, 'bullmq'), timesBestPeer(2)],
    },
    {
      figure: 'redisCpuPerJob',
      label: 'Redis CPU, µs/job',
      better: 'lower',
      targets: concurrency === 100 ? [timesBetter(5, 'bullmq')] : [],
    },
    { figure: 'jobs', label: 'jobs timed' },
  ],
}));

export async function run(trial, { concurrency }) {
  const processes = await spawnPair(trial);
  return sizedByTime(trial, (jobs) => drainBacklog(trial, processes, { jobs, concurrency }));
}
