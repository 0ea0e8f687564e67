import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { Fatal, RetryLater } from 'yardmaster';
import { test as base } from './support/cli.js';
import { latch } from './support/fixtures.js';
import { gateKeys, parked, range } from './support/gates.js';
import { fillQueue, fillSet, jidOf, job, jobsOf, rawQueue } from './support/jobs.js';
import { leftovers } from './support/leftovers.js';
import { RedisProxy } from './support/proxy.js';

const test = base.extend({
  proxy: async ({ redisServer }, use) => {
    const proxy = await RedisProxy.start(redisServer.port);
    await use(proxy);
    await proxy.close();
  },
});

/** One job in three is the flood's. */
const mixed = (length) => jobsOf(length, (n) => (n % 3 === 1 ? { class: 'Flood' } : {}));
const stays = (json) => !json.includes('Flood');
const countIn = async (admin, state) => (await admin.jobs({ state })).total;

describe('an action on one job', () => {
  test('retries it as Sidekiq does, on its present route, with the same bytes of arguments', async ({
    app,
    redis,
  }) => {
    app.worker({ name: 'Urgent', urgency: 'high' });
    const args = '"args":[1.0, 12345678901234567891, {"b":"\\u00e9","a":[]}]';
    const stored = (jid, fields) => `{"class":"Urgent","jid":"${jid}","queue":"old",${args}${fields}}`;
    await fillSet(redis, 'dead', [stored('dead', ',"routed":true,"retry_count":25,"crashes":3')]);
    await fillSet(redis, 'retry', [stored('pinned', ',"retry_count":0')]);
    await fillSet(redis, 'schedule', [stored('later', ',"retry_count":2,"at":4e9')]);

    expect(await app.admin.retry('dead')).toMatchObject({ jid: 'dead', state: 'dead' });
    await app.admin.retry('pinned');
    await app.admin.runNow('later');
    const queued = {
      class: 'Urgent',
      args: expect.any(Array),
      enqueued_at: expect.closeTo(Date.now() / 1000, -2),
    };
    expect(await redis.queued('alpha')).toEqual([
      { ...queued, jid: 'dead', queue: 'alpha', routed: true, retry_count: 24 },
    ]);
    expect(await redis.queued('old')).toEqual([
      { ...queued, jid: 'pinned', queue: 'old', retry_count: -1 },
      { ...queued, jid: 'later', queue: 'old', retry_count: 2 },
    ]);
    for (const json of await rawQueue(redis, 'old')) expect(json).toContain(args);
    expect(await redis.exists('dead', 'retry', 'schedule')).toBe(0);
  });

  test('reaches it anywhere in a long queue', async ({ app, redis }) => {
    const jobs = await fillQueue(redis, 'default', jobsOf(52_000));
    for (const jid of ['j3', 'j26000', 'j51990']) await app.admin.kill(jid);
    expect(await rawQueue(redis)).toEqual(jobs.filter((_job, n) => ![3, 26_000, 51_990].includes(n)));
    expect((await redis.zrange('dead', 0, -1)).sort()).toEqual([jobs[26_000], jobs[3], jobs[51_990]]);
  });

  test('says why it cannot', async ({ app, redis }) => {
    await fillQueue(redis, 'default', [job(1)]);
    await fillSet(redis, 'dead', ['nonsense']);
    const [{ jid }] = (await app.admin.jobs({ invalid: true })).jobs;
    await expect(app.admin.retry('j2')).rejects.toMatchObject({ code: 'UNKNOWN_JOB' });
    await expect(app.admin.retry('j1')).rejects.toThrow(/is queued, so it cannot be retried/);
    await expect(app.admin.retry(jid)).rejects.toThrow(/unreadable/);
    await expect(app.admin.delete(undefined)).rejects.toThrow(/the jid must be a string/);
    expect(await app.admin.retryAll({ state: 'dead' })).toMatchObject({ count: 0, skipped: { invalid: 1 } });
    await app.admin.delete(jid);
    expect(await redis.exists('dead')).toBe(0);
  });
});

describe('an action on all matches', () => {
  test.for([
    undefined,
    {},
    { args: {} },
    { worker: undefined },
    { text: '' },
    { state: [] },
    { invalid: false },
  ])('does not take %j to mean everything', async (filter, { app, redis }) => {
    await fillSet(redis, 'retry', [job(1)]);
    for (const action of ['deleteAll', 'killAll', 'retryAll', 'runNowAll'])
      await expect(app.admin[action](filter)).rejects.toMatchObject({ code: 'INVALID_OPTION' });
    expect(await app.admin.deleteAll({ all: true })).toMatchObject({ count: 1 });
  });

  test('touches what its dry run counted, and keeps the rest in order', async ({ app, redis }) => {
    const runs = fc.array(fc.tuple(fc.boolean(), fc.nat(1300)), { maxLength: 4 });
    const property = fc.asyncProperty(runs, fc.boolean(), async (lengths, isKill) => {
      await redis.flushall();
      const isFlood = lengths.flatMap(([flood, length]) => Array(length).fill(flood));
      const jobs = (place) =>
        jobsOf(isFlood.length, (n) => ({ place, ...(isFlood[n] && { class: 'Flood' }) }));
      const queued = await fillQueue(redis, 'default', jobs('queue'));
      await fillSet(redis, 'schedule', jobs('schedule'), (n) => 4e9 + Math.floor(n / 1700));
      const scheduled = await redis.zrange('schedule', 0, -1);

      const [action, count] = [isKill ? 'killAll' : 'deleteAll', 2 * isFlood.filter(Boolean).length];
      const preview = await app.admin[action]({ worker: 'Flood', dryRun: true });
      expect(preview).toMatchObject({ count, complete: true });
      expect(await app.admin[action]({ worker: 'Flood' })).toEqual({ ...preview, dryRun: false });
      expect(await rawQueue(redis)).toEqual(queued.filter(stays));
      expect(await redis.zrange('schedule', 0, -1)).toEqual(scheduled.filter(stays));
      expect(await redis.zcard('dead')).toBe(isKill ? count : 0);
      expect((await leftovers(redis)).filter((key) => !['queue:default', 'schedule'].includes(key))).toEqual(
        [],
      );
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });

  test.for([
    ['retryAll', 'dead', () => new Fatal('again')],
    ['retryAll', 'retry', () => new Error('again')],
    ['runNowAll', 'schedule', () => new RetryLater('1h')],
  ])(
    '%s runs a job of the %s set once, though it comes straight back',
    async ([action, set, failure], { app, redis }) => {
      const runs = [];
      app.worker({
        name: 'Webhook',
        retryIn: () => '1h',
        perform(_job, n) {
          runs.push(n);
          throw failure();
        },
      });
      // The last is far ahead, so the others come back to a part of the set that is still to be read.
      await fillSet(redis, set, jobsOf(1500), (n) =>
        n === 1499 ? 4e9 : Date.now() / 1000 + (set === 'dead' ? -600 : 600),
      );
      await app.start({ concurrency: 50 });
      expect(await app.admin[action]({ all: true, rate: '3000/s' })).toMatchObject({ count: 1500 });
      await expect.poll(() => redis.zcard(set)).toBe(1500);
      expect(runs.toSorted((a, b) => a - b)).toEqual(range(1500));
    },
  );

  test('retries oldest first, no quicker than the rate, until it is aborted', async ({ app, redis }) => {
    const jobs = await fillSet(redis, 'dead', jobsOf(100));
    const stop = new AbortController();
    const onProgress = ({ count }) => count >= 15 && stop.abort();
    const result = await app.admin.retryAll({
      state: 'dead',
      rate: '100/s',
      signal: stop.signal,
      onProgress,
    });
    expect(result).toMatchObject({ count: 15, byState: { dead: 15 }, complete: false });
    const queued = await redis.queued('default');
    expect(queued.map(({ jid }) => jid)).toEqual(jobs.slice(0, 15).map(jidOf));
    expect(queued[14].enqueued_at - queued[0].enqueued_at).toBeGreaterThan(0.09);
  });

  test('ends although producers go on', async ({ app, redis }) => {
    await fillQueue(redis, 'default', mixed(3000));
    await fillSet(redis, 'schedule', mixed(3000));
    let batch = 0;
    const writes = [];
    const onProgress = () => {
      const more = jobsOf(1200, () => ({ class: 'Flood', jid: `new${batch++}` }));
      writes.push(
        redis.lpush('queue:default', more),
        fillSet(redis, 'schedule', more, () => 5e9),
      );
    };
    expect(await app.admin.deleteAll({ worker: 'Flood', onProgress })).toMatchObject({ complete: true });
    await Promise.all(writes);
    expect((await rawQueue(redis)).filter((json) => json.includes('"jid":"j'))).toEqual(
      mixed(3000).filter(stays),
    );
  });

  test('is safe beside a server: each job runs or is killed, and never both', async ({ app, redis }) => {
    const runs = [];
    for (const name of ['Webhook', 'Flood'])
      app.worker({ name, perform: (_job, n) => new Promise(setImmediate).then(() => runs.push(n)) });
    await fillQueue(redis, 'default', mixed(30_000));
    await app.start({ concurrency: 1 });
    const { count } = await app.admin.killAll({ worker: 'Flood' });
    await expect.poll(() => runs.length, { timeout: 20_000 }).toBe(30_000 - count);
    const killed = (await redis.inSet('dead')).map(({ args }) => args[0]);
    expect([...runs, ...killed].sort((a, b) => a - b)).toEqual(range(30_000));
    expect(killed.filter((n) => n % 3 !== 1)).toEqual([]);
  });

  test.for(['pick-out', 'sift-out'])(
    'counts exactly when a reply to %s is lost',
    async (script, { newApp, proxy, redis }) => {
      const jobs = await fillQueue(redis, 'default', mixed(3000));
      await fillSet(redis, 'retry', jobs);
      const lost = proxy.next(
        'reply',
        ({ name, reply }) => name === script && !/NOSCRIPT/.test(reply),
        ({ wire }) => wire.cut(),
      );
      const result = await newApp({ redis: proxy.url }).admin.deleteAll({ worker: 'Flood' });
      await lost;
      expect(result.byState).toEqual({ retrying: 1000, queued: 1000 });
      expect(await rawQueue(redis)).toEqual(jobs.filter(stays));
    },
  );

  test('loses nothing to kill -9, and a second run finishes', async ({ app, project, proxy, redis }) => {
    const jobs = await fillQueue(redis, 'default', mixed(3000));
    const child = project.yardmaster(['jobs', 'kill', '--worker', 'Flood', '--yes', '--redis', proxy.url]);
    await proxy.next(
      'reply',
      ({ name, reply }) => name === 'sift-out' && !/NOSCRIPT/.test(reply),
      ({ wire }) => {
        wire.silence();
        return child.kill('SIGKILL');
      },
    );
    expect(await redis.exists('queue:default.yardmaster-front')).toBe(1);
    expect((await app.admin.jobs()).total).toBe(3000);

    await app.admin.killAll({ worker: 'Flood' });
    expect(await rawQueue(redis)).toEqual(jobs.filter(stays));
    expect(await redis.zcard('dead')).toBe(1000);
  });

  test('works on a full Redis', async ({ app, redis }) => {
    await fillQueue(redis, 'default', mixed(3000));
    await fillSet(redis, 'dead', mixed(3000));
    await redis.config('SET', 'maxmemory', 1);
    expect((await app.admin.backlog()).total).toBe(3000);
    expect((await app.admin.deleteAll({ worker: 'Flood' })).count).toBe(2000);
    expect((await app.admin.retryAll({ state: 'dead' })).count).toBe(2000);
  });

  test('reads a long waiting line once, and leaves no match in it', async ({ app, redis }) => {
    app.worker({ name: 'Webhook', perform() {} });
    await app.admin.hold({ selector: '*' });
    await fillQueue(
      redis,
      'default',
      jobsOf(6000, (n) => ({ args: [n % 2] })),
    );
    const server = await app.start();
    await expect.poll(() => parked(redis)).toEqual({ default: 6000 });
    await server.stop();

    const steps = [];
    await app.admin.deleteAll({ args: { 0: 1 }, onProgress: (step) => steps.push(step) });
    expect(steps.at(-1)).toMatchObject({ count: 3000, scanned: 6000 });
    expect(await parked(redis)).toEqual({ default: 3000 });
  });

  test('leaves a running job to its server, and takes waiting ones out of their lines', async ({
    app,
    redis,
  }) => {
    const [release, runs] = [latch(), []];
    const perform = (_job, n) => release.then(() => runs.push(n));
    const Limited = app.worker({
      name: 'Limited',
      concurrency: { limit: 1 },
      deduplicate: { until: 'executed' },
      perform,
    });
    await app.start();
    const [running, waiting] = await Limited.performBulk(range(1500).map((n) => [n]));
    await expect.poll(() => parked(redis)).toEqual({ default: 1499 });

    await expect(app.admin.delete(running)).rejects.toThrow(/is running.*Cancel it/);
    await app.admin.kill(waiting);
    expect(await app.admin.deleteAll({ state: ['running', 'waiting'] })).toMatchObject({
      count: 1498,
      skipped: { running: 1 },
    });
    release.open();
    await expect.poll(() => gateKeys(redis)).toEqual([]);
    await app.admin.retry(waiting);
    await expect.poll(() => runs).toEqual([0, 1]);
  });
});

test('a batch goes on when its jobs are killed, retried and deleted', async ({ app }) => {
  const [Part, Report] = [app.worker({ name: 'Part' }), app.worker({ name: 'Report' })];
  await Part.performAsync(0);
  await app.batch({ jobs: [Part.job(1), Part.job(2)], onComplete: Report.job() });
  const [{ id }] = await app.admin.batches();
  const counts = () => app.admin.batch(id);

  await app.admin.killAll({ batch: id, args: { 0: 1 } });
  expect(await counts()).toMatchObject({ pending: 1, failed: 1 });
  await app.admin.retryAll({ batch: id });
  expect(await counts()).toMatchObject({ pending: 2, failed: 0 });
  await app.admin.deleteAll({ batch: id });
  expect(await counts()).toMatchObject({ pending: 0, dropped: 2 });
  expect((await app.admin.jobs()).jobs).toMatchObject([
    { worker: 'Part', batch: null },
    { worker: 'Report' },
  ]);
});

describe('a deduplication lock', () => {
  test.for([
    ['deleted', (admin, jid) => admin.delete(jid)],
    ['killed', (admin, jid) => admin.kill(jid)],
    ['cleared with its queue', (admin) => admin.deleteAll({ queue: 'default' })],
  ])('is freed when its job is %s', async ([, remove], { app }) => {
    const Unique = app.worker({ name: 'Unique', deduplicate: { until: 'executed' } });
    for (const enqueue of [() => Unique.performAsync(1), () => Unique.performIn('1h', 2)]) {
      const jid = await enqueue();
      expect(await enqueue()).toBe(jid);
      await remove(app.admin, jid);
      expect(await enqueue()).not.toBe(jid);
    }
  });

  test('is taken again when its job is retried, and is not freed by a dead twin', async ({ app }) => {
    const Unique = app.worker({ name: 'Unique', deduplicate: { until: 'executed' } });
    const [first, second] = [
      await app.admin.kill(await Unique.performAsync()),
      await app.admin.kill(await Unique.performAsync()),
    ];
    await app.admin.retry(first.jid);
    await app.admin.delete(second.jid);
    expect(await Unique.performAsync()).toBe(first.jid);
    expect(await countIn(app.admin, 'queued')).toBe(1);
  });
});
