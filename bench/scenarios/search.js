import { now } from '../harness/clock.js';
import { atLeast, under } from '../harness/targets.js';

const [QUEUED, DEAD, WORKERS] = [1_000_000, 100_000, 552];
const JOBS_PER_COMMAND = 1000;
/** One job in this many has the tenant that is searched for. */
const RARE_EVERY = 100_000;

export const method = `A million jobs are queued, 90% of them one tenant's, and 100,000 are dead, among 552 workers.
  A search reads them all. The times are of a second call, as a dashboard would make it. The longest call is
  from Redis's slow log, and the heap is the operator's, at its largest.`;

const rate = (figure, label, ...targets) => ({ figure, label, better: 'higher', targets });
const cost = (figure, label, ...targets) => ({ figure, label, better: 'lower', targets });

export const cases = [
  {
    name: 'reading',
    rows: [
      rate('byText', 'search by a text argument, jobs/s', atLeast(200_000)),
      rate('byNumber', 'search by a number argument, jobs/s', atLeast(200_000)),
      rate('count', 'count of a flood, jobs/s', atLeast(200_000)),
      cost('page', 'first page, ms', under(200)),
      cost('backlog', 'backlog, ms', under(100)),
      cost('failures', 'failures, ms', under(200)),
      cost('heap', 'heap, MiB'),
      cost('longestCall', 'longest call, ms', under(20)),
    ],
  },
  {
    name: 'acting',
    rows: [
      rate('retry', 'dead jobs retried/s'),
      rate('delete', 'queued jobs deleted/s'),
      cost('longestCall', 'longest call, ms', under(20)),
    ],
  },
].map((benchCase) => ({ ...benchCase, libraries: ['yardmaster'] }));

export async function run({ redis: { client }, spawn }, { name }) {
  await fill(client);
  await client.config('SET', 'slowlog-log-slower-than', 1000, 'slowlog-max-len', 50_000);
  await client.slowlog('RESET');
  const operator = await spawn('operator', { workerCount: 0 });
  const figures = await operator.call(name, { port: client.options.port });
  const durations = (await client.slowlog('GET', -1)).map(([, , microseconds]) => microseconds / 1000);
  return { ...figures, longestCall: Math.max(0, ...durations) };
}

function job(n, fields) {
  const isFlood = n % 10 !== 0;
  const tenant = n % RARE_EVERY === RARE_EVERY / 2 ? 'rare' : isFlood ? 'acme' : `tenant-${n % 997}`;
  return JSON.stringify({
    class: `Worker${isFlood ? 0 : (n / 10) % WORKERS}`,
    queue: 'default',
    routed: true,
    retry: true,
    jid: crypto.randomUUID().replaceAll('-', '').slice(0, 24),
    args: [{ tenant, id: n, url: 'https://hooks.example.com/incoming' }],
    created_at: 1.7e9 + 0.5,
    enqueued_at: 1.7e9 + 0.5,
    ...fields,
  });
}

export async function fill(client) {
  const slice = (first, make) => Array.from({ length: JOBS_PER_COMMAND }, (_, n) => make(first + n));
  for (let first = 0; first < QUEUED; first += JOBS_PER_COMMAND)
    await client.lpush('queue:default', slice(first, job));
  const error = (n) => ({
    error_class: 'NotFound',
    error_message: `user ${n} not found`,
    error_backtrace: 'x'.repeat(300),
    retry_count: 25,
    failed_at: 1.7e9 + 0.5,
  });
  for (let first = QUEUED; first < QUEUED + DEAD; first += JOBS_PER_COMMAND)
    await client.zadd('dead', slice(first, (n) => [1.7e9 + n / 7, job(n, error(n))]).flat());
}

async function open(port) {
  const { Yardmaster } = await import('yardmaster');
  const app = new Yardmaster({ redis: `redis://127.0.0.1:${port}`, logger: false });
  for (let n = 0; n < WORKERS; n++) app.worker({ name: `Worker${n}` });
  return app.admin;
}

/** `work` resolves to a count, which must be `expected`. */
async function milliseconds(expected, work) {
  const startedAt = now();
  const count = await work();
  if (count !== expected) throw new Error(`${count} jobs where ${expected} were expected`);
  return now() - startedAt;
}

async function secondCall(expected, work) {
  await work();
  return milliseconds(expected, work);
}

const perSecond = (jobs, ms) => (jobs / ms) * 1000;
const FLOOD = { args: { '0.tenant': 'acme' } };

export const actions = {
  async reading(_client, { port }) {
    const admin = await open(port);
    const all = QUEUED + DEAD;
    let heap = 0;
    const watch = setInterval(() => {
      heap = Math.max(heap, process.memoryUsage().heapUsed / 2 ** 20);
    }, 50);
    const search = (args) => async () => (await admin.jobs({ args, budget: '1m' })).jobs.length;
    const count = async () => (await admin.deleteAll({ ...FLOOD, dryRun: true })).count;
    const figures = {
      byText: perSecond(all, await milliseconds(all / RARE_EVERY, search({ '0.tenant': 'rare' }))),
      byNumber: perSecond(all, await milliseconds(1, search({ '0.id': 777_777 }))),
      count: perSecond(all, await milliseconds(0.9 * all, count)),
      page: await secondCall(50, async () => (await admin.jobs()).jobs.length),
      backlog: await secondCall(QUEUED, async () => (await admin.backlog()).total),
      failures: await secondCall(DEAD, async () => (await admin.failures()).total),
    };
    clearInterval(watch);
    return { ...figures, heap };
  },

  async acting(_client, { port }) {
    const admin = await open(port);
    const flood = 0.9 * (QUEUED + DEAD);
    return {
      retry: perSecond(
        DEAD,
        await milliseconds(DEAD, async () => (await admin.retryAll({ state: 'dead' })).count),
      ),
      delete: perSecond(flood, await milliseconds(flood, async () => (await admin.deleteAll(FLOOD)).count)),
    };
  },
};
