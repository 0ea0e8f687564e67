// No job pays for its neighbour, another service or another program's key.
import { AsyncLocalStorage } from 'node:async_hooks';
import { describe, expect } from 'vitest';
import { RetryLater } from 'yardmaster';
import { Claim } from '../dist/server/claim.js';
import { Settlement } from '../dist/server/settlement.js';
import { test } from './support/cli.js';
import { appModule, PLACES, rubyJob, said } from './support/control.js';
import { latch } from './support/fixtures.js';
import { leftovers } from './support/leftovers.js';

const tuples = (length) => Array.from({ length }, (_, n) => [n]);

describe('async scope', () => {
  /** Serves `count` jobs of the module's Enter. Resolves to a function that gives what they have said they see. */
  async function runEnter(count, module, app, project) {
    project.write({ 'jobs.js': module });
    await app.worker({ name: 'Enter' }).performBulk(tuples(count));
    const server = await project.serve(['-r', 'jobs.js']);
    return () => said(server.logs, /^sees/).map(({ msg }) => msg);
  }

  test.for(PLACES)('what a job enters $where reaches no later job', async ({ threads }, { app, project }) => {
    const code = `
      const tenant = new (await import('node:async_hooks')).AsyncLocalStorage();
      app.on('error', () => tenant.enterWith('handler'));
      app.worker({
        name: 'Enter',
        retryIn() { tenant.enterWith('hook'); return '1h'; },
        async perform(job, n) {
          job.log.info('sees ' + tenant.getStore());
          tenant.enterWith('before');
          if (n % 3 === 0) await job.checkpoint(n);
          tenant.enterWith('after');
          if (n % 4 === 1) throw new Error('no');
        },
      });`;
    const seen = await runEnter(12, appModule(threads, code), app, project);

    await expect.poll(seen).toEqual(Array(12).fill('sees undefined'));
  });

  test('nor does the value of a request in which the package was loaded', async ({ project }) => {
    const code = `
      const tenant = new (await import('node:async_hooks')).AsyncLocalStorage();
      await tenant.run('acme', async () => {
        const app = new (await import('yardmaster')).Yardmaster();
        const perform = () => console.log('sees ' + tenant.getStore());
        await app.worker({ name: 'Look', perform }).performAsync();
        await app.start();
      });`;
    project.write({ 'host.js': code });

    await project.node(['host.js']).prints(/sees undefined/);
  });

  test('nor does the first value that the process enters, after an await', async ({ app, project }) => {
    const code = `
      const tenant = new (await import('node:async_hooks')).AsyncLocalStorage();
      app.worker({
        name: 'Enter',
        async perform(job) {
          job.log.info('sees ' + tenant.getStore());
          await null;
          tenant.enterWith('acme');
        },
      });`;
    const seen = await runEnter(50, appModule(false, code), app, project);

    await expect.poll(seen).toEqual(Array(50).fill('sees undefined'));
  });

  test('a job does not see the values around app.start()', async ({ app }) => {
    const [tenant, seen] = [new AsyncLocalStorage(), latch()];
    await app.worker({ name: 'Look', perform: () => seen.open([tenant.getStore()]) }).performAsync();
    await tenant.run('acme', () => app.start());
    expect(await seen).toEqual([undefined]);
  });
});

test.for([
  ['shutdown', 'server'],
  ['shutdown', 'app'],
  ['quiet', 'server'],
])('a %s handler may close the app while the %s stops', async ([event, first], { app, redis }) => {
  let handled = false;
  app.on(event, async () => {
    await Promise.all([app.close(), server.stop()]);
    handled = true;
  });
  const server = await app.start({ shutdownTimeout: '1h' });

  await (first === 'app' ? app.close() : server.stop());

  expect([handled, await redis.scard('processes')]).toEqual([true, 0]);
});

test('so may a death handler', async ({ app }) => {
  const closed = latch();
  app.on('death', () => app.close().then(closed.open));
  await app.worker({ name: 'Fail', retry: 0, perform: () => Promise.reject(new Error('no')) }).performAsync();
  await app.start({ shutdownTimeout: '1h' });

  await closed;
  await expect(app.close()).resolves.toBeUndefined();
});

test('a limit holds while one release has the old name and another the new', async ({ newApp }) => {
  const [older, newer, finish, started] = [newApp(), newApp(), latch(), []];
  const limited = { concurrency: { limit: 1 }, perform: (_job, n) => started.push(n) && finish };
  await older.worker({ name: 'Old', ...limited }).performAsync(1);
  await older.start({ concurrency: 1 });
  await expect.poll(() => started).toEqual([1]);

  const jid = await newer.worker({ name: 'New', aliases: ['Old'], ...limited }).performAsync(2);
  await newer.start();

  await expect.poll(() => newer.admin.limits()).toMatchObject({ keys: [{ owner: 'New', waiting: 1 }] });
  expect((await newer.admin.job(jid)).why.filter(({ kind }) => kind === 'limit')).toHaveLength(1);
  expect(started).toEqual([1]);
  finish.open();
  await expect.poll(() => started).toEqual([1, 2]);
});

test('a job that pauses its key keeps its place and its cursor', async ({ app, redis }) => {
  const done = [];
  const Call = app.worker({
    name: 'Call',
    concurrency: { limit: 1 },
    async perform(job, n) {
      if (n !== 1 || job.cursor) return done.push(n);
      await job.checkpoint('asked');
      throw new RetryLater('100ms', { pauseKey: true });
    },
  });
  await Call.performBulk(tuples(5));
  const server = await app.start();

  await expect.poll(() => done).toEqual([0, 1, 2, 3, 4]);
  await server.stop();
  expect(await leftovers(redis)).toEqual([]);
});

describe('services that share a queue', () => {
  function service(app, own, other, done) {
    app.worker({ name: other });
    return app.worker({
      name: own,
      perform: (_job, n) => done.push(`${own}${n}`) && new Promise(setImmediate),
    });
  }

  test("hand each other's jobs over, with no back-off", async ({ newApp, redis, logs }) => {
    const [apps, done] = [[newApp(), newApp()], []];
    const [A, B] = [service(apps[0], 'A', 'B', done), service(apps[1], 'B', 'A', done)];
    const servers = await Promise.all(apps.map((app) => app.start({ concurrency: 5 })));

    await Promise.all(tuples(500).flatMap(([n]) => [A.performAsync(n), B.performAsync(n)]));

    await expect.poll(() => new Set(done).size).toBe(1000);
    expect([done.length, said(logs, /cannot perform/)]).toEqual([1000, []]);
    await Promise.all(servers.map((server) => server.stop()));
    expect(await leftovers(redis)).toEqual([]);
  });

  test('tell operators why a job waits, and treat it as unknown once the other has gone', async ({
    newApp,
    redis,
  }) => {
    const [here, there, busy] = [newApp(), newApp(), latch()];
    const B = there.worker({ name: 'B', perform: () => busy.open() ?? new Promise(() => {}) });
    await B.performAsync();
    const server = await there.start({ concurrency: 1 });
    await busy;
    await here.start({ lease: '1s' });

    const jid = await B.performAsync();
    await expect.poll(async () => (await here.admin.job(jid)).why[0]).toMatchObject({ kind: 'handover' });
    expect((await here.admin.limits()).keys).toEqual([]);
    await server.stop();

    await expect.poll(() => redis.zcard('retry')).toBe(2);
  });
});

describe("another program's key", () => {
  test('that fails a turn halfway makes it repeat nothing', async ({ app, redis, logs }) => {
    const done = [];
    const Limited = app.worker({
      name: 'Limited',
      concurrency: { limit: 1 },
      perform: (_job, n) => done.push(n),
    });
    const Locked = app.worker({ name: 'Locked', deduplicate: { until: 'executed' }, perform() {} });
    await app.enqueue([Locked.job(), Limited.job(0)]);
    // The turn that grants the permit then fails, as it frees the lock.
    await redis.set('yardmaster:failed-hooks', 'theirs');

    const server = await app.start({ concurrency: 5 });
    const tries = async () =>
      JSON.parse(await redis.hget(`yardmaster:process:${server.identity}`, 'failed:default'))?.try;
    await expect.poll(tries).toBeGreaterThanOrEqual(3);
    await redis.del('yardmaster:failed-hooks');
    await Limited.performAsync(1);

    await expect.poll(() => done).toEqual([0, 1]);
    expect(said(logs, /WRONGTYPE.*Another program/)).not.toEqual([]);
    await server.stop();
    expect(await leftovers(redis)).toEqual([]);
    expect(await redis.get('stat:processed')).toBe('3');
  });

  test('in place of one queue keeps back no scheduled job of another', async ({ app, redis }) => {
    const ran = latch();
    app.worker({ name: 'A', perform: () => ran.open() });
    await redis.set('queue:theirs', 'text');
    await redis.zadd('schedule', 1, rubyJob('A', 'first', { queue: 'theirs' }), 2, rubyJob('A', 'second'));
    await app.start();

    await ran;
    expect(await redis.inSet('schedule')).toMatchObject([{ jid: 'first' }]);
  });
});

test('a second settle of one job is refused, so its neighbour stays claimed', () => {
  const [settlement, claim] = [
    new Settlement(),
    new Claim([Buffer.from('c:1:q'), [Buffer.from('a'), Buffer.from('b')]]),
  ];
  settlement.add(claim.tickets[0]);
  settlement.add(claim.tickets[0], { to: 'head' });
  expect(settlement.encode([])).toMatchObject({ closed: [], settled: [['c:1:q', [0]]], moves: [] });
});

describe('Redis is not held or overfilled', () => {
  const LARGE = 'x'.repeat(3 * 2 ** 20);

  /** The most large jobs that one script has read or written. */
  async function watchScripts(redis) {
    const [monitor, seen] = [await redis.monitor(), { most: 0, stop: () => monitor.disconnect() }];
    let count = 0;
    monitor.on('monitor', (_time, [command, ...args], source) => {
      if (source !== 'lua') count = 0;
      else if (/^(zadd|[lr]push)$/i.test(command))
        count += args.filter((arg) => arg.length > LARGE.length).length;
      seen.most = Math.max(seen.most, count);
    });
    return seen;
  }

  test('large jobs behind small ones, or on several queues, are claimed one at a time', async ({
    app,
    redis,
  }) => {
    const [finish, started] = [latch(), []];
    app.worker({ name: 'A', perform: (job) => started.push(job.jid) && finish });
    const jobs = tuples(8).map(([n]) => rubyJob('A', `${n}`, { args: n < 4 ? [] : [LARGE] }));
    await redis.lpush('queue:default', ...jobs);
    await redis.lpush('queue:mailers', ...jobs.slice(6));
    await app.start({ concurrency: 20 });

    await expect.poll(() => started).toHaveLength(10);
    const turns = [];
    for (const claim of await redis.keys('yardmaster:claim:*'))
      for (const job of await redis.lrange(claim, 0, -1))
        if (job.length > LARGE.length) turns.push(claim.split(':').at(-2));
    expect(new Set(turns).size).toBe(6);
    finish.open();
  });

  test('large jobs that fail together are written one at a time', async ({ app, redis }) => {
    const [fail, started] = [latch(), []];
    const A = app.worker({
      name: 'A',
      perform: (job) => started.push(job.jid) && fail.then(() => Promise.reject(new RetryLater('1h'))),
    });
    await A.performBulk(tuples(4).map(() => [LARGE]));
    await app.start({ concurrency: 4 });
    await expect.poll(() => started).toHaveLength(4);
    const scripts = await watchScripts(redis);

    fail.open();

    await expect.poll(() => redis.zcard('schedule')).toBe(4);
    await expect.poll(() => scripts.most).toBe(1);
    scripts.stop();
  });

  test('errors are cut short while it is full', async ({ newApp, redis }) => {
    const app = newApp({ logger: false });
    const A = app.worker({
      name: 'A',
      keepResult: true,
      retryIn: () => '1h',
      perform: () => Promise.reject(new Error('e'.repeat(10_000))),
    });
    const used = async () => Number(/used_memory:(\d+)/.exec(await redis.info('memory'))[1]);
    await A.performBulk(tuples(3000));
    const most = (await used()) + 2 ** 21;
    await redis.config('SET', 'maxmemory', most);
    await app.start({ concurrency: 20 });

    await expect.poll(() => redis.zcard('retry')).toBe(3000);
    expect(await used()).toBeLessThan(2 * most);
    const lengths = (await redis.inSet('retry')).map(({ error_message }) => error_message.length);
    expect(new Set(lengths)).toEqual(new Set([10_000, 101]));
  });
});
