import { describe, expect } from 'vitest';
import { test } from './faults/fleet.js';
import { appModule, fillOnce, forever, rubyJob, said, untilAborted } from './support/control.js';
import { latch } from './support/fixtures.js';
import { leftovers } from './support/leftovers.js';
import { post, test as webTest } from './support/web.js';

const MARKS = 'yardmaster:cancelled';
const DAY = 86_400_000;
const cancelled = (logs) => said(logs, /^Cancelled/).map(({ jid }) => jid);

/** Marks for jobs that never come, as if made `age` milliseconds ago. */
async function addMarks(redis, count, age = 60_000) {
  const first = (Date.now() - age) * 1000;
  for (let from = 0; from < count; from += 5000) {
    const numbers = Array.from({ length: Math.min(5000, count - from) }, (_, n) => from + n);
    await redis.zadd(MARKS, ...numbers.flatMap((n) => [first + n, `gone-${n}`]));
  }
}

test('a queued, scheduled or retrying job never runs, whoever enqueued it', async ({ app, redis, logs }) => {
  const ran = [];
  const Mail = app.worker({ name: 'Mail', perform: (job) => ran.push(job.jid) });
  await redis.lpush('queue:default', rubyJob('Mail', 'ruby'), rubyJob('OnlyInRuby', 'unknown'));
  await redis.zadd('retry', 1, rubyJob('Mail', 'retrying', { retry_count: 0 }));
  const jids = ['ruby', 'unknown', 'retrying', await Mail.performAsync(), await Mail.performIn('20ms')];
  const wanted = await Mail.performAsync();
  for (const jid of jids) await app.admin.cancel(jid);
  await app.start();

  await expect.poll(() => cancelled(logs).sort()).toEqual(jids.sort());
  await app.close();
  expect(ran).toEqual([wanted]);
  expect(await redis.exists(MARKS, 'dead', 'stat:failed')).toBe(0);
  expect(await leftovers(redis)).toEqual([]);
});

test('a job at a gate never runs, and those behind it go on', async ({ app, redis }) => {
  const [ran, go] = [[], latch()];
  const Call = app.worker({
    name: 'Call',
    concurrency: { limit: 1 },
    perform: (_job, n) => ran.push(n) && go,
  });
  const [, second] = await Call.performBulk([[1], [2], [3]]);
  await app.start();
  await expect.poll(() => redis.hvals('yardmaster:waiting')).toEqual(['2']);
  await app.admin.cancel(second);
  go.open();

  await expect.poll(() => ran).toEqual([1, 3]);
  await app.close();
  expect(await leftovers(redis)).toEqual([]);
});

test('a claimed job that still waits for its start never runs', async ({ app, redis, logs }) => {
  const ran = [];
  app.worker({ name: 'Risky', perform: (job) => ran.push(job.jid) === 1 && untilAborted(job) });
  // Suspects start one at a time, the last first.
  await redis.lpush('queue:default', ...['c', 'b', 'a'].map((jid) => rubyJob('Risky', jid, { crashes: 2 })));
  await app.start({ concurrency: 5 });
  await expect.poll(() => ran).toEqual(['a']);
  await app.admin.cancel('b');
  await app.admin.cancel('a');

  await expect.poll(() => ran).toEqual(['a', 'c']);
  expect(cancelled(logs)).toEqual(['a', 'b']);
});

describe('a running job', () => {
  test.for([
    ['heeds its signal', untilAborted],
    ['ignores it', forever],
  ])(
    'that %s is not retried, is no failure, and frees its slot and lock',
    async ([, run], { app, newApp, redis }) => {
      const [started, next, handled] = [latch(), latch(), []];
      for (const event of ['error', 'death']) app.on(event, () => handled.push(event));
      const perform = (job) => started.open(job) ?? run(job);
      const jid = await app
        .worker({ name: 'Long', deduplicate: { until: 'executed' }, perform })
        .performAsync();
      await app.start({ concurrency: 1 });
      const job = await started;
      await app.worker({ name: 'Next', perform: () => next.open() }).performAsync();

      await newApp().admin.cancel(jid);

      await next;
      await app.close();
      expect(job.signal.reason.code).toBe('CANCELLED');
      expect(handled).toEqual([]);
      expect(await redis.exists(MARKS, 'dead', 'stat:failed')).toBe(0);
      expect(await leftovers(redis)).toEqual([]);
    },
  );

  test('is killed in a thread', async ({ app, project, redis }) => {
    const spin = "app.worker({ name: 'Spin', perform(job) { job.log.info('spinning'); for (;;); } });";
    project.write({ 'jobs.js': appModule(true, spin) });
    const [jid] = [await app.push({ worker: 'Spin' }), await app.push({ worker: 'Ping' })];
    const server = await project.yardmaster(['run', '-r', 'jobs.js']).prints(/spinning/);

    await app.admin.cancel(jid);

    await server.prints(/Cancelled[\s\S]*pong/);
    expect(await server.kill('SIGTERM')).toMatchObject({ code: 0, stderr: '' });
    expect(await leftovers(redis)).toEqual([]);
  });

  test('is aborted though the notice never comes', async ({ newApp, redis, logs }) => {
    await redis.acl('SETUSER', 'default', 'resetchannels');
    const [app, started] = [newApp({ lease: '2s' }), latch()];
    const Long = app.worker({ name: 'Long', perform: (job) => started.open() ?? untilAborted(job) });
    const jid = await Long.performAsync();
    await app.start({ concurrency: 1 });
    await started;

    await app.admin.cancel(jid);

    await expect.poll(() => cancelled(logs)).toEqual([jid]);
  });

  test('stays cancelled if its server is killed before it has stopped', async ({ app, project, logs }) => {
    const stubborn = `app.worker({ name: 'Long', async perform(job) {
      job.signal.onabort = () => process.kill(process.pid, 'SIGKILL');
      job.log.info('started');
      await sleep(60_000);
    } });`;
    project.write({ 'jobs.js': appModule(false, stubborn, "lease: '2s'") });
    const jid = await app.worker({ name: 'Long', perform: forever }).performAsync();
    const server = await project.yardmaster(['run', '-r', 'jobs.js']).prints(/started/);
    await app.admin.cancel(jid);
    await server.exited;

    await app.start();
    await expect.poll(() => cancelled(logs), { timeout: 15_000 }).toEqual([jid]);
  });
});

test('a cancelled job no longer swallows its twins', async ({ app, redis }) => {
  const ran = [];
  const Index = app.worker({ name: 'Index', deduplicate: true, perform: (job) => ran.push(job.jid) });
  const first = await Index.performAsync();
  await app.admin.cancel(first);
  const second = await Index.performAsync();
  expect(await Index.performAsync()).toBe(second);
  await app.start();

  await expect.poll(() => ran).toEqual([second]);
  await app.close();
  expect(await leftovers(redis)).toEqual([]);
});

webTest('the dashboard does not say "cancelled" of what has ended', async ({ app, web }) => {
  const { id } = await app.batch({ jobs: [] });
  for (const path of ['job?action=cancel&job=ended', `cancel-batch?id=${id}`])
    expect(await (await post(web + path)).text()).toContain('has ended');
});

describe('marks', () => {
  test('an unknown jid is no error', async ({ app }) => {
    await app.admin.cancel('never-enqueued');
    await expect(app.admin.cancel({ jid: 'a' })).rejects.toThrow(/cancel\(\): the jid must be a string/);
  });

  test('neither lapse nor are evicted', async ({ app, redis, logs }) => {
    app.worker({ name: 'Mail', perform() {} });
    await redis.lpush('queue:default', rubyJob('Mail', 'gone-0'), rubyJob('Mail', 'new'));
    await addMarks(redis, 1, 365 * DAY);
    await app.admin.cancel('new');
    await fillOnce(redis);
    await app.start();

    await expect.poll(() => cancelled(logs)).toEqual(['gone-0', 'new']);
  });

  test('lose the TTL that an earlier release gave them', async ({ app, redis, logs }) => {
    app.worker({ name: 'Mail', perform() {} });
    await redis.lpush('queue:default', rubyJob('Mail', 'gone-0'));
    // Redis has evicted the time of the latest.
    await addMarks(redis, 2, 0);
    await redis.pexpire(MARKS, 180 * DAY);
    await app.start({ lease: '2s' });
    await expect.poll(() => cancelled(logs)).toEqual(['gone-0']);

    await redis.multi().pexpire(MARKS, DAY).pexpire(`${MARKS}:latest`, DAY).exec();
    await expect.poll(() => Promise.all([redis.ttl(MARKS), redis.ttl(`${MARKS}:latest`)])).toEqual([-1, -1]);
  });

  test('bind a job that a server claims as it goes quiet', async ({ newApp, redis, proxy, logs }) => {
    const app = newApp({ redis: proxy.url });
    app.worker({ name: 'Mail', perform() {} });
    const server = await app.start();
    await app.admin.cancel('late');
    const hasClaims = ({ name, reply }) => name === 'turn' && reply[2]?.[0]?.[1]?.length > 0;
    const quiet = proxy.next('reply', hasClaims, () => server.quiet());
    await redis.lpush('queue:default', rubyJob('Mail', 'late'));
    await quiet;

    await expect.poll(() => cancelled(logs)).toEqual(['late']);
  });

  test('100,000 load in slices, keep no job waiting, and then cost a turn nothing', async ({
    newApp,
    redis,
    proxy,
    logs,
  }) => {
    const [app, ran, answers] = [newApp({ redis: proxy.url }), [], []];
    const Mail = app.worker({ name: 'Mail', perform: (job) => ran.push([job.jid, answers.length < 20]) });
    const [unwanted, wanted] = await Mail.performBulk([[], []]);
    await addMarks(redis, 100_000, 1000);
    await app.admin.cancel(unwanted);
    proxy.on('reply', ({ name, reply }) => name === 'turn' && reply[3] && answers.push(reply[3].length));
    await app.start();

    await expect.poll(() => [cancelled(logs), ran]).toEqual([[unwanted], [[wanted, true]]]);
    await expect.poll(() => answers.at(-1)).toBeLessThan(500);
    expect(Math.max(...answers.splice(0))).toBeLessThan(50_000);
    await Mail.performAsync();
    await expect.poll(() => ran).toHaveLength(2);
    expect(Math.max(...answers)).toBeLessThan(500);
  });

  test('a server forgets those that others have met', async ({ app, redis, logs }) => {
    const ran = [];
    const Mail = app.worker({ name: 'Mail', perform: (job) => ran.push(job.jid) });
    await addMarks(redis, 5000, 1000);
    await app.admin.cancel('kept');
    await app.start();
    await Mail.performAsync();
    await expect.poll(() => ran).toHaveLength(1);

    await redis.zremrangebyrank(MARKS, 0, 4999);
    await app.admin.cancel('another');
    await redis.lpush('queue:default', rubyJob('Mail', 'gone-1'), rubyJob('Mail', 'kept'));

    await expect.poll(() => [ran[1], cancelled(logs)]).toEqual(['gone-1', ['kept']]);
  });
});
