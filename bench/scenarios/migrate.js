import { now } from '../harness/clock.js';
import { under } from '../harness/targets.js';

const JOBS_PER_COMMAND = 1000;
const WORKERS = ['UrgentWorker', 'OtherWorker'];

export const method = `A backlog of two workers' jobs, turn about, waits for "default", and one of the workers
  is now routed elsewhere. The rate is of jobs moved, so as many again are read and kept. The longest call is
  from Redis's slow log.`;

const fastEnough = { text: 'at least 50000', isMet: ({ medians }) => medians.yardmaster >= 50_000 };
const rows = (rateTargets) => [
  { figure: 'rate', label: 'jobs moved/s', better: 'higher', targets: rateTargets },
  { figure: 'longestCall', label: 'longest call, ms', better: 'lower', targets: [under(20)] },
];

export const cases = [
  { name: 'a million queued', jobs: 1_000_000, bytes: 50, rows: rows([fastEnough]) },
  { name: '200,000 scheduled', jobs: 200_000, bytes: 50, isScheduled: true, rows: rows([fastEnough]) },
  { name: '200 of 1 MiB', jobs: 200, bytes: 1024 * 1024, rows: rows([]) },
].map((benchCase) => ({ ...benchCase, libraries: ['yardmaster'] }));

export async function run({ redis, spawn }, benchCase) {
  const { client } = redis;
  await fill(client, benchCase);
  await client.config('SET', 'slowlog-log-slower-than', 100, 'slowlog-max-len', 20_000);
  await client.slowlog('RESET');

  const operator = await spawn('operator', { workerCount: 0 });
  const { moved, ms } = await operator.call('migrate', { port: client.options.port });
  const durations = (await client.slowlog('GET', -1)).map(([, , microseconds]) => microseconds / 1000);
  if (moved !== benchCase.jobs / 2) throw new Error(`${moved} of ${benchCase.jobs} jobs moved, and not half`);
  await redis.expectJobs(benchCase.jobs);
  return { rate: (moved / ms) * 1000, longestCall: Math.max(0, ...durations) };
}

async function fill(client, { jobs, bytes, isScheduled }) {
  const args = ['x'.repeat(bytes)];
  for (let first = 0; first < jobs; first += JOBS_PER_COMMAND) {
    const slice = Array.from({ length: Math.min(JOBS_PER_COMMAND, jobs - first) }, (_, index) => {
      const jid = String(first + index).padStart(24, '0');
      const times = { created_at: 1.8e9 + 0.5, enqueued_at: 1.8e9 + 0.5 };
      return JSON.stringify({
        class: WORKERS[index % 2],
        queue: 'default',
        retry: true,
        jid,
        args,
        ...times,
      });
    });
    if (isScheduled)
      await client.zadd('schedule', ...slice.flatMap((job, index) => [4e9 + first + index, job]));
    else await client.lpush('queue:default', ...slice);
  }
}

export const actions = {
  async migrate(_client, { port }) {
    const { Yardmaster } = await import('yardmaster');
    const app = new Yardmaster({ redis: `redis://127.0.0.1:${port}`, logger: false });
    app.worker({ name: WORKERS[0], urgency: 'high' });
    app.worker({ name: WORKERS[1] });
    const startedAt = now();
    const { moved } = await app.admin.migrate();
    return { moved, ms: now() - startedAt };
  },
};
