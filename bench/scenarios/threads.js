import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../harness/clock.js';
import { percentile } from '../harness/statistics.js';
import { atLeast, under } from '../harness/targets.js';

const WARM_UP_JOBS = 6;
const JOBS_PER_SECOND = 100;
const PING_GAP = 20;

export const method = `A backlog of CPU-bound jobs in a thread capsule, on one thread and then on two, from the
  enqueue until Redis has the last completion. Meanwhile the main capsule gets a quick job every ${PING_GAP} ms,
  and the wait is from its enqueue to its start beside the two threads.`;

export const cases = [
  {
    libraries: ['yardmaster'],
    rows: [
      { figure: 'one', label: 'jobs/s, 1 thread', better: 'higher' },
      { figure: 'two', label: 'jobs/s, 2 threads', better: 'higher' },
      { figure: 'speedUp', label: 'times as fast', better: 'higher', targets: [atLeast(1.7)] },
      { figure: 'p50', label: 'main capsule wait p50, ms', better: 'lower' },
      { figure: 'p99', label: 'main capsule wait p99, ms', better: 'lower', targets: [under(20)] },
    ],
  },
];

export async function run(trial) {
  const one = await measure(trial, 1);
  const two = await measure(trial, 2);
  const [p50, p99] = [50, 99].map((percent) => percentile(two.waits, percent));
  return { one: one.rate, two: two.rate, speedUp: two.rate / one.rate, p50, p99 };
}

async function measure({ spawn, redis, seconds }, threads) {
  const { host, port } = redis.client.options;
  const server = await spawn(`${threads}-thread server`);
  await server.call('startThreads', { url: `redis://${host}:${port}`, threads });
  const drain = async (jobs) => {
    const startedAt = now();
    await server.call('crunch', { jobs });
    while ((await redis.client.llen('queue:beta')) > 0) await sleep(PING_GAP);
    const waits = await server.call('stopPings');
    await redis.emptied();
    return { rate: (jobs * 1000) / (now() - startedAt), waits };
  };
  await drain(WARM_UP_JOBS);
  const figures = await drain(Math.ceil(JOBS_PER_SECOND * seconds));
  const failures = await server.call('stopThreads');
  if (failures.length > 0) throw new Error(`a job failed: ${failures[0]}`);
  await server.exit();
  return figures;
}

let app;
let Crunch;
let Ping;
let pinger;
const waits = [];
const failures = [];

export const actions = {
  async startThreads(_client, { url, threads }) {
    process.env.REDIS_URL = url;
    const require = new URL('threads/app.js', import.meta.url);
    ({ app, Crunch } = await import(require));
    Ping = app.worker({ name: 'PingWorker', perform: (_job, sentAt) => waits.push(now() - sentAt) });
    app.on('error', (error) => failures.push(error.message));
    await app.start({
      require,
      capsules: { cpu: { queues: ['beta'], threads: true, concurrency: threads } },
    });
  },

  async crunch(_client, { jobs }) {
    await Crunch.performBulk(Array.from({ length: jobs }, (_, seed) => [seed]));
    pinger = setInterval(() => Ping.performAsync(now()), PING_GAP);
  },

  stopPings() {
    clearInterval(pinger);
    return waits.splice(0);
  },

  async stopThreads() {
    await app.close();
    return failures;
  },
};
