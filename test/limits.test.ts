import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect } from 'vitest';
import { RetryLater } from 'yardmaster';
import { latch, test } from './support/fixtures.js';
import { gateKeys, parked, pushForeign, range, shortestWindow, tick } from './support/gates.js';

const waiting = async (redis) => (await redis.hvals('yardmaster:waiting')).map(Number);

describe('concurrency', () => {
  test('holds for each key across servers, and leaves nothing behind', async ({ newApp, redis }) => {
    const [running, most, ran] = [{}, {}, []];
    const apps = range(3).map(() => newApp());
    const [Call] = apps.map((app) =>
      app.worker({
        name: 'Call',
        concurrency: { limit: 2, key: (tenant) => tenant },
        async perform(job, tenant) {
          running[tenant] = (running[tenant] ?? 0) + 1;
          most[tenant] = Math.max(most[tenant] ?? 0, running[tenant]);
          await tick().then(tick);
          running[tenant]--;
          ran.push(job.attempt);
        },
      }),
    );
    await Call.performBulk(range(1500).map((n) => [['acme', 'a b/c', '日本'][n % 3]]));
    await Promise.all(apps.map((app) => app.start({ concurrency: 10 })));

    await expect.poll(() => ran).toEqual(Array(1500).fill(1));
    expect(Object.values(most)).toEqual([2, 2, 2]);
    await expect.poll(() => gateKeys(redis)).toEqual([]);
  });

  test('the permits of thousands of keys can all come back at once', async ({ app, redis }) => {
    const [running, go] = [[], latch()];
    const Call = app.worker({
      name: 'Call',
      concurrency: { limit: 1, key: (n) => n % 4500 },
      perform: (_job, n) => running.push(n) && go,
    });
    await Call.performBulk(range(4600).map((n) => [n]));
    await app.start({ concurrency: 5000 });
    await expect.poll(async () => [running.length, await waiting(redis)]).toEqual([4500, [100]]);
    go.open();

    await expect.poll(() => running.length).toBe(4600);
    await expect.poll(() => gateKeys(redis)).toEqual([]);
  });

  test('jobs leave their line in order, and keys take turns', async ({ app, redis }) => {
    const [ran, go] = [[], latch()];
    const Call = app.worker({
      name: 'Call',
      concurrency: { limit: 1 },
      rateLimit: { limit: 1e6, per: '1s', key: (tenant) => tenant },
      perform: (_job, tenant, n) => ran.push([tenant, n]) && go,
    });
    await Call.performBulk(['a', 'b'].flatMap((tenant) => range(50).map((n) => [tenant, n])));
    await app.start();
    await expect.poll(() => waiting(redis)).toEqual([99, 99]);
    go.open();

    await expect.poll(() => ran.length).toBe(100);
    for (const tenant of 'ab')
      expect(ran.filter(([key]) => key === tenant).map(([, n]) => n)).toEqual(range(50));
    expect(ran.slice(0, 20).filter(([key]) => key === 'b').length).toBeGreaterThanOrEqual(9);
  });

  test('a full key holds no processor, and delays no other job', async ({ app, redis }) => {
    const [ran, go] = [[], latch()];
    const Call = app.worker({
      name: 'Call',
      concurrency: { limit: 1, key: (tenant) => tenant },
      perform: (_job, tenant) => ran.push(tenant) && tenant === 'flood' && go,
    });
    await Call.performBulk([...range(500).map(() => ['flood']), ['other']]);
    await app.worker({ name: 'Plain', perform: () => ran.push('plain') }).performAsync();
    await app.start({ concurrency: 2 });

    await expect.poll(() => ran.toSorted()).toEqual(['flood', 'other', 'plain']);
    await expect.poll(() => waiting(redis)).toEqual([499]);
    go.open();
    await expect.poll(() => ran.length).toBe(502);
  });

  test('a permit comes back after a failure, a delay and a shutdown', async ({ newApp, redis }) => {
    const ran = [];
    const define = (app, hangs) =>
      app.worker({
        name: 'Call',
        concurrency: { limit: 1 },
        async perform(_job, fate) {
          ran.push(fate);
          if (fate === 'fail') throw new Error('no');
          if (fate === 'later') throw new RetryLater('1h');
          if (fate === 'hang' && hangs) await latch();
        },
      });
    const [first, second] = [newApp(), newApp()];
    define(second, false);
    await define(first, true).performBulk([['fail'], ['later'], ['hang'], ['last']]);
    const server = await first.start();
    await expect.poll(() => ran).toEqual(['fail', 'later', 'hang']);
    await server.stop();
    await second.start();

    await expect.poll(() => ran.slice(3).sort()).toEqual(['hang', 'last']);
    await expect.poll(() => gateKeys(redis)).toEqual([]);
  });

  test.for([() => JSON.parse('{'), () => undefined, async () => 'late'])(
    'the bad key %s fails only its job',
    async (bad, { app, redis }) => {
      const Call = app.worker({
        name: 'Call',
        concurrency: { limit: 1, key: (n) => (n === 1 ? bad() : n) },
        perform() {},
      });
      const jids = await Call.performBulk([[0], [1], [2]]);
      await app.start();
      await expect.poll(() => redis.mget('stat:processed', 'stat:failed')).toEqual(['3', '1']);
      expect(await redis.inSet('retry')).toMatchObject([{ jid: jids[1], retry_count: 0 }]);
    },
  );
});

test('jobs that wait cost Redis nothing, whoever pushed them', async ({ app, redis }) => {
  const go = latch();
  app.worker({ name: 'Call', concurrency: { limit: 1, key: (n) => n % 5 }, perform: () => go });
  await pushForeign(
    redis,
    'Call',
    range(5000).map((n) => [n]),
  );
  await app.start({ concurrency: 10 });
  await expect.poll(() => parked(redis)).toEqual({ default: 4995 });
  const turns = async () =>
    Number(/cmdstat_evalsha:calls=(\d+)/.exec(await redis.info('commandstats'))?.[1] ?? 0);
  await redis.config('RESETSTAT');
  await expect.poll(turns).toBeGreaterThan(10);
  expect(await redis.info('commandstats')).not.toMatch(/cmdstat_(zpopmin|zremrangebyrank):/);
  go.open();
});

test('a limit that a deploy lowers binds the jobs that were waiting', async ({ newApp, redis }) => {
  const [before, after] = [newApp(), newApp()];
  const hangs = { name: 'Call', concurrency: { limit: 8 }, perform: () => latch() };
  await before.worker(hangs).performBulk(range(300).map(() => []));
  const old = await before.start({ concurrency: 10 });
  await expect.poll(() => parked(redis)).toEqual({ default: 292 });
  await old.stop();

  const seen = { running: 0, most: 0, done: 0 };
  after.worker({
    name: 'Call',
    concurrency: { limit: 2 },
    async perform() {
      seen.most = Math.max(seen.most, ++seen.running);
      await tick().then(tick);
      seen.running--;
      seen.done++;
    },
  });
  await after.start({ concurrency: 10 });
  await expect.poll(() => seen).toEqual({ running: 0, most: 2, done: 300 });
  await expect.poll(() => gateKeys(redis)).toEqual([]);
});

test.for([{ concurrency: { limit: 1 } }, { rateLimit: { limit: 1, per: '5ms' } }])(
  'queues that have different servers take turns at %j',
  async (limits, { app }) => {
    const ran = [];
    const Call = app.worker({ name: 'Call', ...limits, perform: (job) => ran.push(job.queue) && sleep(5) });
    for (const queue of ['golf', 'hotel']) {
      await Call.set({ queue }).performBulk(range(2000).map(() => []));
      await app.start({ queues: [queue] });
    }
    await expect.poll(() => ran.filter((queue, n) => queue !== ran[n - 1]).length).toBeGreaterThan(4);
  },
);

describe('a rate', () => {
  test('holds in every window, across servers', async ({ newApp }) => {
    const starts = [];
    const apps = range(3).map(() => newApp());
    const [Call] = apps.map((app) =>
      app.worker({
        name: 'Call',
        rateLimit: { limit: 7, per: '100ms' },
        perform: () => starts.push(performance.now()),
      }),
    );
    await Promise.all(apps.map((app) => app.start()));
    for (const _ of range(70)) await Call.performAsync();

    await expect.poll(() => starts.length).toBe(70);
    expect(shortestWindow(starts, 7)).toBeGreaterThanOrEqual(100);
  });

  test.for([
    ['raised', { rateLimit: { limit: 1000, per: '1h' } }],
    ['shortened', { rateLimit: { limit: 1, per: '1ms' } }],
    ['replaced', { concurrency: { limit: 1 } }],
    ['removed', {}],
    ['left behind by a rename', { name: 'New', aliases: ['Call'] }],
  ])('that is %s in a deploy strands no job', async ([, options], { newApp, redis }) => {
    const ran = [];
    const [before, after] = [newApp(), newApp()];
    const perform = (job) => ran.push(job.jid);
    const jids = await before
      .worker({ name: 'Call', rateLimit: { limit: 1, per: '1h', key: (n) => n % 400 }, perform })
      .performBulk(range(1200).map((n) => [n]));
    const old = await before.start();
    await expect.poll(() => waiting(redis)).toEqual([800]);
    await old.stop();

    after.worker({ name: 'Call', perform, ...options });
    await after.start();
    await expect.poll(() => ran.toSorted()).toEqual(jids.toSorted());
    await expect.poll(() => gateKeys(redis)).toEqual([]);
  });
});

test('pauseKey closes one key for the delay, and no other', async ({ app }) => {
  const ran = [];
  const Call = app.worker({
    name: 'Call',
    concurrency: { limit: 1, key: (tenant) => tenant },
    perform(_job, tenant) {
      if (ran.push({ tenant, at: performance.now() }) === 1)
        throw new RetryLater('400ms', { pauseKey: true });
    },
  });
  await Call.performBulk([['a'], ['a'], ['a']]);
  await app.start();
  await expect.poll(() => ran.length).toBeGreaterThan(0);
  await Call.performAsync('b');

  await expect.poll(() => ran.length).toBe(5);
  const [refused, next] = ran.filter(({ tenant }) => tenant === 'a');
  expect(next.at - refused.at).toBeGreaterThanOrEqual(399);
});

test('pauseKey stops the jobs that were claimed ahead with their permits, and keeps their order', async ({
  app,
}) => {
  const [ran, numbers] = [[], Array.from({ length: 600 }, (_, n) => n)];
  const Call = app.worker({
    name: 'Call',
    rateLimit: { limit: 10_000, per: '1s', key: () => 'one' },
    perform(_job, n) {
      if (ran.push(n) === 301) throw new RetryLater('400ms', { pauseKey: true });
    },
  });
  await Call.performBulk(numbers.map((n) => [n]));
  await app.start({ concurrency: 1 });

  await expect.poll(() => ran.length).toBe(601);
  expect(ran).toEqual(numbers.toSpliced(300, 0, 300));
});

test('pauseKey on a worker with no limit puts off only its job, and warns once', async ({
  app,
  logs,
  redis,
}) => {
  const perform = () => Promise.reject(new RetryLater('1h', { pauseKey: true }));
  await app.worker({ name: 'Call', perform }).performBulk([[], [], []]);
  await app.start();
  await expect.poll(() => redis.zcard('schedule')).toBe(3);
  expect(logs.filter(({ level }) => level === 'warn')).toMatchObject([
    { msg: expect.stringContaining('Call has no key to close') },
  ]);
});

test.for([
  [{ concurrency: 5 }, /must be an object/],
  [{ concurrency: {} }, /needs a limit/],
  [{ concurrency: { limit: 0 } }, /from 1 to/],
  [{ rateLimit: { limit: 5, per: 60 } }, /needs a unit/],
  [{ rateLimit: { limit: 5 } }, /needs limit and per/],
  [{ deduplicate: { rerun: true } }, /needs until: 'executed'/],
  [{ deduplicate: { until: 'done' } }, /executing/],
])('the option %j is refused', ([options, message], { app }) => {
  expect(() => app.worker({ name: 'A', ...options })).toThrow(message);
});
