import { drainBacklog, sizedByTime, spawnPair } from '../harness/passes.js';
import { timesBetter } from '../harness/targets.js';

export const method = `The drain, at concurrency 10, of jobs whose limit is never reached or that have no twin.
  BullMQ's figures are for its plain jobs.`;

const rows = (targets) => [
  { figure: 'rate', label: 'jobs/s', better: 'higher', targets },
  { figure: 'redisCpuPerJob', label: 'Redis CPU, µs/job', better: 'lower' },
];

const GATED = {
  concurrency: 'concurrency',
  rate: 'rate limit',
  manyKeys: 'concurrency, 10,000 keys',
  deduplicated: 'deduplicated',
};

export const cases = [
  { name: 'plain', libraries: ['yardmaster', 'bullmq'], rows: rows([]) },
  ...Object.entries(GATED).map(([traits, name]) => ({
    name,
    traits,
    libraries: ['yardmaster'],
    peersFrom: 'plain',
    rows: rows([timesBetter(2, 'bullmq')]),
  })),
];

export async function run(trial, { traits }) {
  const processes = await spawnPair(trial, { traits });
  return sizedByTime(trial, (jobs) => drainBacklog(trial, processes, { jobs, concurrency: 10 }));
}
