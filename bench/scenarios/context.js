import { now } from '../harness/clock.js';

const JOBS_PER_SECOND = 50_000;
const AWAITS = 1_000_000;

export const method = `What context costs. One process enqueues empty jobs in bulk and runs them, and then times an
  await of its own: without ever using context, after using it once, and with a context on every job.`;

export const cases = ['never used', 'used once', 'on every job'].map((name) => ({
  name,
  libraries: ['yardmaster'],
  rows: [
    { figure: 'rate', label: 'jobs/s, enqueued and run', better: 'higher' },
    { figure: 'awaitTime', label: 'ns for any await in the process', better: 'lower' },
  ],
}));

export async function run({ spawn, redis, seconds }, { name }) {
  const { host, port } = redis.client.options;
  const app = await spawn('app', { workerCount: 0 });
  const jobs = Math.ceil(JOBS_PER_SECOND * seconds);
  return app.call('useContext', { url: `redis://${host}:${port}`, use: name, jobs });
}

export const actions = {
  async useContext(_client, { url, use, jobs }) {
    const { Yardmaster } = await import('yardmaster');
    const app = new Yardmaster({ redis: url, logger: false });
    let onRun;
    const Empty = app.worker({ name: 'EmptyWorker', perform: () => onRun() });
    const inContext = (work) => app.withContext({ tenant: 'acme', requestId: 'r-42' }, work);
    const enqueue = () => Empty.performBulk(Array.from({ length: jobs }, () => []));

    async function pass() {
      const startedAt = now();
      let left = jobs;
      const drained = new Promise((resolve) => {
        onRun = () => --left === 0 && resolve();
      });
      await Promise.all([drained, use === 'on every job' ? inContext(enqueue) : enqueue()]);
      return (jobs * 1000) / (now() - startedAt);
    }

    if (use === 'used once') inContext(() => {});
    await app.start({ concurrency: 10 });
    await pass();
    const rate = await pass();
    await app.close();

    const startedAt = now();
    for (let count = 0; count < AWAITS; count++) await Promise.resolve();
    return { rate, awaitTime: ((now() - startedAt) * 1e6) / AWAITS };
  },
};
