import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { fillOnce } from './support/control.js';
import { latch, test } from './support/fixtures.js';
import { expiryOf } from './support/leftovers.js';

const range = (length) => Array.from({ length }, (_, n) => n);
const named = (list, name) => list.find((each) => each.name === name);
const queueOf = async (app, name) => named((await app.admin.stats()).queues, name);
const workerOf = async (app, name) => named((await app.admin.stats()).workers, name);
const stored = (fields) => JSON.stringify({ class: 'Any', jid: 'a', args: [], ...fields });
const secondsAgo = (seconds) => Date.now() / 1000 - seconds;
/** A heartbeat every 200 ms. */
const QUICK = { lease: '1s' };

async function fill(redis, queue, ...oldestFirst) {
  await redis.sadd('queues', queue);
  await redis.lpush(`queue:${queue}`, ...oldestFirst);
}

describe('totals', () => {
  test('are zero for an empty Redis', async ({ app }) => {
    const { totals, queues, workers } = await app.admin.stats();
    expect(new Set(Object.values(totals))).toEqual(new Set([0]));
    expect([queues, workers]).toEqual([[], []]);
    expect(await app.admin.history()).toEqual({ total: [], queues: [] });
  });

  test('count each job once, wherever it is', async ({ newApp }) => {
    const [app, finish] = [newApp(QUICK), latch()];
    const fail = () => Promise.reject(new Error('No'));
    const Quick = app.worker({ name: 'Quick', perform() {} });
    const Limited = app.worker({
      name: 'Limited',
      concurrency: { limit: 1 },
      rateLimit: { limit: 100, per: '1m' },
      perform: () => finish,
    });
    await Quick.performAsync();
    await Quick.performIn('1h');
    await Quick.set({ queue: 'elsewhere' }).performAsync();
    await app.worker({ name: 'Retries', perform: fail }).performAsync();
    await app.worker({ name: 'Dies', retry: 0, perform: fail }).performAsync();
    await Limited.performBulk(range(4).map(() => []));
    await app.start({ concurrency: 5 });

    const operator = newApp();
    const totals = async () => (await operator.admin.stats()).totals;
    await expect.poll(totals).toEqual({
      ...{ processed: 3, failed: 2, expired: 0, enqueued: 1, scheduled: 1, retrying: 1, dead: 1 },
      ...{ gated: 3, claimed: 1, running: 1, slots: 5, processes: 1 },
    });
    expect(await queueOf(operator, 'default')).toMatchObject({ enqueued: 0, gated: 3, running: 1 });
    expect(await workerOf(operator, 'Limited')).toMatchObject({ running: 1, queue: 'default' });

    finish.open();
    await expect.poll(totals).toMatchObject({ processed: 7, gated: 0, claimed: 0, running: 0 });
  });
});

describe('a queue', () => {
  test('is late by the target of its most urgent worker, and the worst comes first', async ({
    newApp,
    redis,
  }) => {
    const app = newApp({ queueRouting: { alpha: 'tags=shared', beta: 'urgency=throttled' } });
    app.worker({ name: 'Reset', urgency: 'high', tags: ['shared'] });
    app.worker({ name: 'Webhook', tags: ['shared'] });
    app.worker({ name: 'Export', urgency: 'throttled' });
    await fill(redis, 'alpha', stored({ enqueued_at: secondsAgo(20) }));
    await fill(redis, 'beta', stored({ enqueued_at: secondsAgo(9000) }));
    await fill(redis, 'default', stored({ enqueued_at: secondsAgo(20) }));

    expect((await app.admin.stats()).queues).toMatchObject([
      { name: 'alpha', urgency: 'high', waitTarget: 10_000, isLate: true, isUnserved: true },
      { name: 'default', urgency: 'low', waitTarget: 60_000, isLate: false },
      { name: 'beta', urgency: 'throttled', waitTarget: null, isLate: false },
    ]);
  });

  test.for([
    ['in seconds', () => [stored({ enqueued_at: secondsAgo(600) })]],
    ["in Sidekiq 8's milliseconds", () => [stored({ enqueued_at: Date.now() - 600_000 })]],
    ['huge', () => [stored({ args: [{ enqueued_at: 5 }, 'x'.repeat(4e6)], enqueued_at: secondsAgo(600) })]],
    ['ahead of its arguments', () => [`{"enqueued_at":${secondsAgo(600)},"args":[{"enqueued_at":5}]}`]],
    ['behind entries that are no job', () => ['{"cut', '7', stored({ enqueued_at: secondsAgo(600) })]],
  ])('has the wait of its oldest job, %s', async ([, jobs], { app, redis }) => {
    for (const queue of ['alpha', 'beta']) await fill(redis, queue, ...jobs(), stored({}));
    const { queues } = await app.admin.stats();
    expect(queues.map(({ oldestWait }) => Math.round(oldestWait / 60_000))).toEqual([10, 10]);
  });

  test("takes no argument's, context's or cursor's time for the job's own", async ({ app, redis }) => {
    const decoy = fc.constantFrom(
      { enqueued_at: 4e9 },
      [{ a: 1, enqueued_at: 5 }],
      '","enqueued_at":4e9}',
      1,
    );
    const order = fc.shuffledSubarray(['args', 'context', 'cursor', 'enqueued_at'], { minLength: 4 });
    const inputs = [order, decoy, decoy, fc.constantFrom(0, 3e5), fc.constantFrom(0, 1)];
    const property = fc.asyncProperty(...inputs, async (names, one, other, size, indent) => {
      const values = { args: [one, '{'.repeat(size), one], context: other, cursor: other };
      const fields = names.map((name) => [name, values[name] ?? secondsAgo(600)]);
      await redis.flushall();
      await fill(redis, 'default', JSON.stringify(Object.fromEntries(fields), null, indent));
      expect(Math.round((await queueOf(app, 'default')).oldestWait / 60_000)).toBe(10);
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test('never has a negative wait, whatever is at its head', async ({ app, redis }) => {
    const entry = fc.oneof(
      fc.json(),
      fc.string(),
      fc.oneof(fc.double(), fc.jsonValue()).map((time) => stored({ enqueued_at: time })),
    );
    const property = fc.asyncProperty(entry, async (head) => {
      await redis.flushall();
      await fill(redis, 'default', head);
      const { enqueued, oldestWait } = await queueOf(app, 'default');
      expect(enqueued).toBe(1);
      expect(oldestWait ?? 0).toBeGreaterThanOrEqual(0);
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test('is one queue while a migration has split it', async ({ app, redis }) => {
    await fill(redis, 'default.yardmaster-front', stored({ enqueued_at: secondsAgo(600) }));
    await fill(redis, 'default', stored({ enqueued_at: secondsAgo(0) }));
    expect((await app.admin.stats()).queues).toMatchObject([{ name: 'default', enqueued: 2, isLate: true }]);
  });

  test('says who serves it, until they go quiet', async ({ newApp }) => {
    const app = newApp(QUICK);
    const finish = latch();
    await app.worker({ name: 'Slow', perform: () => finish }).performBulk([[], [], []]);
    const server = await app.start({ concurrency: 2 });
    const served = { servedBy: [server.identity], slots: 2, busySlots: 2, isUnserved: false };
    await expect.poll(() => queueOf(app, 'default')).toMatchObject(served);

    await server.quiet();
    await expect.poll(() => queueOf(app, 'default')).toMatchObject({ servedBy: [], isUnserved: true });
    finish.open();
  });

  test('has rates, a time to drain and a history as it is worked off', async ({ newApp }) => {
    const app = newApp(QUICK);
    await app.worker({ name: 'Steady', perform: () => sleep(20) }).performBulk(range(5000).map(() => []));
    expect(await queueOf(app, 'default')).toMatchObject({ outPerSecond: null, timeToDrain: null });
    await app.start({ concurrency: 1 });
    const history = () => app.admin.history({ period: '5m', queue: 'default' });
    await expect.poll(async () => (await history()).total.length).toBeGreaterThan(6);

    const { inPerSecond, outPerSecond, timeToDrain, enqueued } = await queueOf(app, 'default');
    expect(outPerSecond).toBeLessThan(55);
    expect(inPerSecond).toBeLessThan(outPerSecond / 2);
    expect(timeToDrain / 1000 / (enqueued / outPerSecond)).toBeCloseTo(1, 0);
    const { total, queues } = await history();
    expect(queues).toEqual([{ name: 'default', points: total }]);
    expect(total.at(-1).enqueued).toBeLessThan(total[0].enqueued);
    expect(total.at(-1).oldestWait).toBeGreaterThan(total[0].oldestWait);
  });
});

describe('a worker', () => {
  test('has its failures, timings and attainment, from all servers and after they stop', async ({
    newApp,
    redis,
  }) => {
    const apps = [newApp(), newApp()];
    for (const app of apps) {
      app.worker({
        name: 'Reset',
        urgency: 'high',
        featureCategory: 'accounts',
        async perform(_job, n) {
          await sleep(30);
          if (n % 5 === 0) throw new Error('No');
        },
      });
    }
    const job = (n) => stored({ class: 'Reset', args: [n], enqueued_at: secondsAgo(n < 5 ? 200 : -3600) });
    await fill(redis, 'alpha', ...range(20).map(job));
    await Promise.all(apps.map((app) => app.start()));
    await expect.poll(() => redis.get('stat:processed')).toBe('20');
    await Promise.all(apps.map((app) => app.close()));

    const operator = newApp();
    const attempts = { processed: 20, failed: 4, failureRate: 0.2, wait: { attainment: 0.75 } };
    const reset = await workerOf(operator, 'Reset');
    expect(reset).toMatchObject({ ...attempts, featureCategory: 'accounts', runTarget: 10_000 });
    expect(reset.wait.p50).toBeLessThanOrEqual(1);
    expect(reset.wait.p95).toBeGreaterThan(120_000);
    expect(reset.runTime.p50).toBeGreaterThan(25);
    expect(await queueOf(operator, 'alpha')).toMatchObject(attempts);
    expect(named((await operator.admin.stats({ window: '24h' })).workers, 'Reset')).toMatchObject(attempts);
    for (const period of ['1h', '24h']) {
      const points = await operator.admin.workerHistory('Reset', { period });
      expect(points.reduce((sum, { processed }) => sum + processed, 0)).toBe(20);
    }
  });

  test('has its share of the backlog, which is estimated once that is large', async ({ app, redis }) => {
    const Flood = app.worker({ name: 'Flood', aliases: ['Former'] });
    await fill(redis, 'default', stored({ class: 'Former', enqueued_at: secondsAgo(600) }), stored({}), '{');
    expect(await app.admin.stats()).toMatchObject({
      sampled: false,
      workers: [
        { name: 'Any', isKnown: false, enqueued: 1, oldestWait: 0 },
        { name: 'Flood', isKnown: true, enqueued: 1, isLate: true },
      ],
    });

    await Flood.performBulk(range(10_000).map(() => []));
    await app.worker({ name: 'Reset', urgency: 'high' }).performBulk([[], [], []]);
    const { sampled, workers } = await app.admin.stats();
    expect(named(workers, 'Reset').enqueued).toBe(3);
    expect([sampled, Math.round(named(workers, 'Flood').enqueued / 1000)]).toEqual([true, 10]);
  });

  test('has its expired jobs counted, and strangers share one name', async ({ app, redis }) => {
    app.worker({ name: 'Fresh', expiresIn: '1s', perform() {} });
    const times = { created_at: secondsAgo(60), enqueued_at: secondsAgo(60), expires_in_ms: 1000 };
    await fill(redis, 'default', ...['Fresh', 'A', 'B'].map((name) => stored({ class: name, ...times })));
    await app.start();
    await expect
      .poll(() => app.admin.stats())
      .toMatchObject({
        totals: { expired: 3, processed: 0 },
        workers: [
          { name: '(unknown)', expired: 2 },
          { name: 'Fresh', expired: 1 },
        ],
      });
  });

  test('is counted among hundreds, in keys that all expire', async ({ newApp, redis }) => {
    const app = newApp();
    await app.enqueue(range(552).map((n) => app.worker({ name: `W${n}`, perform() {} }).job()));
    const server = await app.start();
    await expect.poll(() => redis.get('stat:processed')).toBe('552');
    await server.stop();

    expect((await app.admin.stats()).workers.map(({ processed }) => processed)).toEqual(Array(552).fill(1));
    for (const key of await redis.keys('yardmaster:stats:*'))
      expect(await expiryOf(redis, key)).toBeLessThan(Infinity);
  });

  test('is still counted after Redis has evicted all that it can', async ({ newApp, redis }) => {
    const app = newApp(QUICK);
    const Quick = app.worker({ name: 'Quick', perform() {} });
    await Promise.all([Quick.performAsync(), Quick.set({ expiresIn: '1ms' }).performAsync()]);
    await sleep(5);
    const server = await app.start();
    await expect.poll(() => workerOf(app, 'Quick')).toMatchObject({ processed: 1, expired: 1 });
    await server.stop();
    await fillOnce(redis);

    const { totals, workers } = await newApp().admin.stats();
    expect([totals.expired, workers]).toMatchObject([1, [{ isKnown: true, processed: 1, expired: 1 }]]);
  });

  test('is not counted again by the beats that are repeated while the event loop is blocked', async ({
    newApp,
  }) => {
    const app = newApp(QUICK);
    const Quick = app.worker({ name: 'Quick', perform() {} });
    await Quick.performBulk(range(10).map(() => []));
    const server = await app.start();
    await expect.poll(async () => (await app.admin.stats()).totals.processed).toBe(10);
    for (const _ of range(3)) {
      await Quick.performAsync();
      await sleep(50);
      // The timer that hands the figures to the heartbeat comes first, and the answer cannot.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 250);
      await sleep(0);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
    }
    await expect.poll(async () => (await app.admin.stats()).totals.processed).toBe(13);
    await server.stop();
    expect(await workerOf(app, 'Quick')).toMatchObject({ processed: 13 });
  });
});

test('percentiles of like times are near those times, and not the end of their bucket', async ({
  app,
  redis,
}) => {
  app.worker({ name: 'Late', perform() {} });
  await fill(
    redis,
    'default',
    ...range(40).map(() => stored({ class: 'Late', enqueued_at: secondsAgo(2000) })),
  );
  const server = await app.start();
  await expect.poll(() => redis.get('stat:processed')).toBe('40');
  await server.stop();

  await expect.poll(async () => (await workerOf(app, 'Late')).processed).toBe(40);
  const { mean, p50, p95 } = (await workerOf(app, 'Late')).wait;
  expect(p50 / mean).toBeCloseTo(1);
  expect(p95 / mean).toBeLessThan(1.15);
});

test('a window or period that is out of range is refused', async ({ app }) => {
  await expect(app.admin.stats({ window: '2d' })).rejects.toThrow('window must be from 1m to 1d');
  await expect(app.admin.history({ period: 5 })).rejects.toThrow('needs a unit');
  await expect(app.admin.history({ queues: 'a' })).rejects.toThrow('Did you mean');
});
