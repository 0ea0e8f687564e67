import { FLEET_SIZE, fleetCases } from '../harness/fleet.js';
import { drainBacklog, spawnPair } from '../harness/passes.js';
import { timesBetter } from '../harness/targets.js';

const WARM_UP_JOBS_EACH = 10;
const JOBS_EACH = 100;

export const method = `One server drains ${JOBS_EACH} jobs for each of ${FLEET_SIZE} workers. Yardmaster runs 20 at a
  time; BullMQ has a queue per worker in both cases, and runs one at a time from each.`;

export const cases = fleetCases([
  {
    figure: 'redisCpuPerJob',
    label: 'Redis CPU, µs/job',
    better: 'lower',
    targets: [timesBetter(5, 'bullmq')],
  },
  { figure: 'rate', label: 'jobs/s', better: 'higher' },
]);

export async function run(trial, { queuePerWorker }) {
  const processes = await spawnPair(trial, { workerCount: FLEET_SIZE, queuePerWorker });
  const drain = (jobsEach) =>
    drainBacklog(trial, processes, { jobs: jobsEach * FLEET_SIZE, concurrency: 20 });
  await drain(WARM_UP_JOBS_EACH);
  return drain(JOBS_EACH);
}
