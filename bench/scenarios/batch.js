import { now } from '../harness/clock.js';
import { payloads } from '../harness/payload.js';
import { timesBetter } from '../harness/targets.js';

const JOBS = 100_000;
const WARM_UP_JOBS = 2000;
const CONCURRENCY = 100;

export const method = `One process makes a batch of ${JOBS.toLocaleString('en')} jobs, which is a flow in BullMQ,
  and another runs it at concurrency ${CONCURRENCY}. The clock runs from the creation to the start of the callback.`;

export const cases = [
  {
    libraries: ['yardmaster', 'bullmq'],
    rows: [
      {
        figure: 'ms',
        label: 'creation to callback, ms',
        better: 'lower',
        targets: [timesBetter(5, 'bullmq')],
      },
      { figure: 'redisCpuPerJob', label: 'Redis CPU, µs/job', better: 'lower' },
    ],
  },
];

export async function run({ spawn, redis }) {
  const [producer, server] = [await spawn('producer'), await spawn('server')];
  const pass = async (jobs) => {
    await server.call('prepareServer', { jobs: jobs + 1, concurrency: CONCURRENCY });
    await server.call('startServer');
    const cpuBefore = await redis.cpuSeconds();
    await producer.call('createBatch', { jobs });
    // The callback is the last job, and its delay counts from the creation.
    const { delays } = await server.call('allStarted');
    const cpu = (await redis.cpuSeconds()) - cpuBefore;
    await redis.emptied();
    await server.call('stopServer');
    return { ms: delays[jobs], redisCpuPerJob: (cpu * 1e6) / jobs };
  };
  await pass(WARM_UP_JOBS);
  return pass(JOBS);
}

export const actions = {
  async createBatch(client, { jobs }) {
    const parts = payloads(jobs);
    await client.batch(0, parts, { id: jobs, dueAt: now() });
  },
};
