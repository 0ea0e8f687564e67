import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { now } from '../harness/clock.js';
import { percentile } from '../harness/statistics.js';
import { under } from '../harness/targets.js';

const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const WORKERS = 552;
const [QUEUED, DEAD] = [1_000_000, 100_000];
const JOBS_PER_COMMAND = 1000;
const [PAIRS, JOBS_PER_DRAIN] = [15, 100_000];
const READS = 5;

export const method = `The cost is the median of ${PAIRS} pairs of drains of jobs that do nothing, with and without
  counting them. The reads are of ${WORKERS} workers that have all run, with a million jobs queued and 100,000 dead.
  The longest call is from Redis's slow log, and includes the heartbeats that brought the figures.`;

export const cases = [
  {
    name: 'counting',
    rows: [{ figure: 'cost', label: 'cost, % of the drain rate', better: 'lower', targets: [under(5)] }],
  },
  {
    name: 'reading',
    rows: [
      { figure: 'read', label: 'admin.stats(), ms', better: 'lower', targets: [under(200)] },
      { figure: 'cold', label: 'yardmaster stats, cold, ms', better: 'lower', targets: [under(500)] },
      { figure: 'longestCall', label: 'longest call, ms', better: 'lower', targets: [under(20)] },
    ],
  },
].map((benchCase) => ({ ...benchCase, libraries: ['yardmaster'] }));

export async function run({ redis: { client }, spawn }, { name }) {
  const url = `redis://127.0.0.1:${client.options.port}`;
  const host = await spawn('server', { workerCount: 0 });
  if (name === 'counting') return { cost: await host.call('compareDrains', { url }) };

  await fill(DEAD, (jobs) => client.zadd('dead', ...jobs.flatMap((job) => [Date.now() / 1000, job])));
  await fill(QUEUED, (jobs) => client.lpush('queue:beta', ...jobs));
  await client.sadd('queues', 'beta');
  await client.config('SET', 'slowlog-log-slower-than', 100, 'slowlog-max-len', 20_000);
  await client.slowlog('RESET');

  const read = await host.call('serveAndRead', { url });
  const cold = await medianTime(() => promisify(execFile)(process.execPath, [CLI, 'stats', '--redis', url]));
  await host.call('stopServing');
  const durations = (await client.slowlog('GET', -1)).map(([, , microseconds]) => microseconds / 1000);
  return { read, cold, longestCall: Math.max(...durations) };
}

async function fill(count, add) {
  for (let first = 0; first < count; first += JOBS_PER_COMMAND) {
    const job = (_, index) => {
      const n = first + index;
      const fields = {
        class: `Worker${n % WORKERS}`,
        args: [{ tenant: n % 97 }],
        jid: String(n).padStart(24, '0'),
      };
      return JSON.stringify({ ...fields, queue: 'beta', retry: true, enqueued_at: Date.now() / 1000 });
    };
    await add(Array.from({ length: JOBS_PER_COMMAND }, job));
  }
}

async function medianTime(work) {
  const times = [];
  while (times.length < READS) {
    const startedAt = now();
    await work();
    times.push(now() - startedAt);
  }
  return percentile(times, 50);
}

async function newApp(url) {
  const { Yardmaster } = await import('yardmaster');
  return new Yardmaster({ redis: url, logger: false });
}

let served;

export const actions = {
  async compareDrains(_client, { url }) {
    const [app, progress] = [await newApp(url), new EventTarget()];
    let [left, startedAt] = [0, 0];
    const Noop = app.worker({
      name: 'Noop',
      perform() {
        if (left === JOBS_PER_DRAIN) startedAt = now();
        if (--left === 0) progress.dispatchEvent(new Event('drained'));
      },
    });
    async function drain(isCounted) {
      left = JOBS_PER_DRAIN;
      await Noop.performBulk(Array(left).fill([]));
      const server = await app.start({ concurrency: 100 });
      // Statistics have no switch, so this reaches inside.
      if (!isCounted) server.context.observers.length = 0;
      await once(progress, 'drained');
      const time = now() - startedAt;
      await server.stop();
      return time;
    }
    const costs = [];
    for (let pair = 0; pair < PAIRS; pair++) {
      const times = {};
      for (const isCounted of pair % 2 ? [true, false] : [false, true])
        times[isCounted] = await drain(isCounted);
      costs.push(100 * (1 - times.false / times.true));
    }
    await app.close();
    return percentile(costs, 50);
  },

  async serveAndRead(_client, { url }) {
    served = await newApp(url);
    const define = (_, n) => served.worker({ name: `Worker${n}`, perform() {} });
    await served.enqueue(Array.from({ length: WORKERS }, define).map((worker) => worker.job()));
    await served.start({ queues: ['default'] });
    while ((await served.admin.stats()).workers.some(({ processed }) => processed === 0)) {
      await new Promise((resolve) => served.on('heartbeat', resolve));
    }
    return medianTime(() => served.admin.stats());
  },

  stopServing: () => served.close(),
};
