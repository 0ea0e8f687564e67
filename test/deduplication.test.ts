import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { Fatal, RetryLater } from 'yardmaster';
import { fillOnce, redisTimePasses, said, untilAborted } from './support/control.js';
import { latch, test } from './support/fixtures.js';
import { gateKeys } from './support/gates.js';
import { leftovers } from './support/leftovers.js';

const locks = (redis) => redis.keys('yardmaster:[lt][ow][ci][kn]:*');

/** In seconds. */
async function lifeOfLock(redis) {
  const [, lapses] = /lapses:(\d+)/.exec(await redis.get((await locks(redis))[0]));
  return (lapses - Date.now()) / 1000;
}

test('a twin of a waiting job is dropped, however it is enqueued, and the caller is told', async ({
  app,
  newApp,
  redis,
}) => {
  const Index = app.worker({ name: 'Index', deduplicate: true });
  const jid = await Index.performAsync({ a: 1, b: 2 });
  const rerouted = newApp({ queueRouting: { golf: '*' } }).worker({ name: 'Index', deduplicate: true });

  expect(await Index.performAsync({ b: 2, a: 1 })).toBe(jid);
  expect(await rerouted.performAsync({ a: 1, b: 2 })).toBe(jid);
  expect(await app.push({ worker: 'Index', args: [{ a: 1, b: 2 }] })).toBe(jid);
  const [first, second, third] = await Index.performBulk([[7], [{ a: 1, b: 2 }], [7]]);
  expect([second, third]).toEqual([jid, first]);
  expect(await app.enqueue([Index.job(7), Index.job('7')])).toEqual([
    { jid: first, duplicate: true },
    { jid: expect.any(String), duplicate: false },
  ]);
  expect(await redis.llen('queue:default')).toBe(3);
});

test('a job due later never swallows one due now, and its lock outlasts its wait', async ({ app, redis }) => {
  const Index = app.worker({ name: 'Index', deduplicate: true });
  const later = await Index.performIn('2h', 1);
  expect(await lifeOfLock(redis)).toBeGreaterThan(3 * 3600 - 60);
  expect(await Index.performIn('3h', 1)).toBe(later);
  expect(await Index.performAsync(1)).not.toBe(later);
  expect([await redis.llen('queue:default'), await redis.zcard('schedule')]).toEqual([1, 1]);
});

test("until 'executing', a twin is taken as soon as the job runs", async ({ app }) => {
  const jids = [];
  const Index = app.worker({
    name: 'Index',
    deduplicate: true,
    async perform(job) {
      if (jids.push(job.jid) < 20) await Index.performAsync();
    },
  });
  await Index.performAsync();
  await app.start();
  await expect.poll(() => new Set(jids).size).toBe(20);
});

test('a job that a server claims ahead and returns unstarted still has its lock', async ({ app, redis }) => {
  const [started, go] = [[], latch()];
  const Quick = app.worker({ name: 'Quick', perform() {} });
  const Sync = app.worker({ name: 'Sync', deduplicate: true, perform: (_job, n) => started.push(n) && go });
  await Quick.performBulk(Array.from({ length: 500 }, () => []));
  const jids = await Sync.performBulk([[0], [1], [2], [3]]);
  await app.start({ concurrency: 1 });
  await expect.poll(async () => [started.length, await redis.llen('queue:default')]).toEqual([1, 3]);

  const waiting = [0, 1, 2, 3].filter((n) => n !== started[0]);
  expect(await Sync.performBulk(waiting.map((n) => [n]))).toEqual(waiting.map((n) => jids[n]));
  go.open();
  await expect.poll(() => started.toSorted()).toEqual([0, 1, 2, 3]);
  await expect.poll(() => gateKeys(redis)).toEqual([]);
});

test("until 'executed', the lock covers the run and its retries", async ({ app, redis }) => {
  const twins = [];
  const Index = app.worker({
    name: 'Index',
    deduplicate: { until: 'executed', key: (id) => id },
    retryIn: () => '5h',
    async perform() {
      twins.push(await Index.performAsync(1, 'other'));
      throw new Error('no');
    },
  });
  const jid = await Index.performAsync(1);
  await app.start();
  await expect.poll(() => redis.zcard('retry')).toBe(1);
  expect([...twins, await Index.performAsync(1)]).toEqual([jid, jid]);
  expect(await lifeOfLock(redis)).toBeGreaterThan(6 * 3600 - 60);
});

test.for([
  ['succeeds', {}, undefined],
  ['runs out of retries', { retry: 0 }, new Error('no')],
  ['is discarded', { retry: false }, new Error('no')],
  ['is fatal', {}, new Fatal('no')],
])('the lock is freed when its job %s', async ([, options, error], { app, redis }) => {
  const perform = () => error && Promise.reject(error);
  await app.worker({ name: 'Index', deduplicate: { until: 'executed' }, ...options, perform }).performAsync();
  await app.start();
  await expect.poll(() => redis.get('stat:processed')).toBe('1');
  expect(await locks(redis)).toEqual([]);
});

test('rerun runs the latest twin once, if one came during the run', async ({ app, redis }) => {
  const [ran, go] = [[], latch()];
  const Index = app.worker({
    name: 'Index',
    deduplicate: { until: 'executed', rerun: true, key: (id) => id },
    perform: (_job, _id, version) => ran.push(version) && go,
  });
  await Index.performBulk([
    [1, 'first'],
    [1, 'before the start'],
  ]);
  await app.start();
  await expect.poll(() => ran).toEqual(['first']);
  await Index.performBulk([
    [1, 'during'],
    [1, 'latest'],
  ]);
  go.open();

  await expect.poll(() => redis.get('stat:processed')).toBe('2');
  expect([ran, await locks(redis), await redis.llen('queue:default')]).toEqual([['first', 'latest'], [], 0]);
});

test('a twin that is due later does not put off a rerun', async ({ app }) => {
  const [ran, go] = [[], latch()];
  const Index = app.worker({
    name: 'Index',
    deduplicate: { until: 'executed', rerun: true, key: () => 'one' },
    perform: (_job, version) => ran.push(version) && go,
  });
  await Index.performAsync('first');
  await app.start();
  await expect.poll(() => ran).toEqual(['first']);
  await Index.performAsync('now');
  await Index.performIn('1h', 'later');
  go.open();
  await expect.poll(() => ran).toEqual(['first', 'now']);
});

test('a lock whose job another tool deleted goes by its ttl', async ({ app, redis }) => {
  const Index = app.worker({ name: 'Index', deduplicate: { ttl: '100ms' } });
  const jid = await Index.performAsync();
  await redis.del('queue:default');
  await expect.poll(() => Index.performAsync()).not.toBe(jid);
});

test('ties that another client has mangled stop nothing', async ({ app, redis }) => {
  app.worker({ name: 'A', perform() {} });
  const ties = [
    '7',
    '{"lock":7}',
    '{"lock":{"key":"k","ttl":"x"}}',
    '{"lock":{"key":"\\ud800"}}',
    '{"other":[]}',
  ];
  await redis.lpush(
    'queue:default',
    ...ties.map((text) => `{"class":"A","args":[],"jid":"\\udc00","ties":${text}}`),
  );
  await app.start();
  await expect.poll(() => redis.get('stat:processed')).toBe('5');
});

describe('context', () => {
  const warnings = (logs) => said(logs, /contexts differ.*deduplicate: \{ context: \['tenant'\] \}/);

  test('keeps tenants apart, however it is given, and warns once', async ({ app, logs }) => {
    const perform = (job) => job.context.tenant;
    const Report = app.worker({ name: 'Report', deduplicate: true, keepResult: true, perform });
    const as = (tenant) => app.withContext({ tenant }, () => Report.performAsync());
    const jids = [await as('a'), await as('b'), await Report.performAsync()];
    expect(warnings(logs)).toMatchObject([{ level: 'warn', worker: 'Report' }]);
    expect(await Report.set({ context: { tenant: 'a', trace: { id: 1 } } }).performAsync()).toBe(jids[0]);
    app.useClient((job, next) => Object.assign(job.context, { tenant: 'b' }) && next());
    expect(await as('a')).toBe(jids[1]);

    await app.start();
    expect(await Promise.all(jids.map((jid) => Report.result(jid)))).toEqual(['a', 'b', undefined]);
    expect(warnings(logs)).toHaveLength(1);
  });

  test('draws no warning unless the other job is still there', async ({ app, logs }) => {
    const Report = app.worker({ name: 'Report', deduplicate: true });
    const as = (request, n) => app.withContext({ request }, () => Report.performAsync(n));
    await app.admin.delete(await as(1, 1));
    await Promise.all([as(2, 1), as(3, 2), as(3, 2)]);
    expect(warnings(logs)).toEqual([]);
    await Promise.all([as(4, 3), as(5, 3)]);
    expect(warnings(logs)).toHaveLength(1);
  });

  test.for([
    [{ context: ['tenant'] }, 2],
    [{ context: [] }, 1],
    [{ key: () => 1 }, 1],
    [{ key: () => 1, context: ['tenant'] }, 2],
  ])('counts as %o says', async ([deduplicate, count], { app, logs, redis }) => {
    const Report = app.worker({ name: 'Report', deduplicate });
    for (const [request, tenant] of ['a', 'a', 'b'].entries())
      await app.withContext({ tenant, request }, () => Report.performAsync());
    expect([await redis.llen('queue:default'), logs]).toEqual([count, []]);
  });

  test('has to be a list of names', ({ app }) => {
    const define = () => app.worker({ name: 'Report', deduplicate: { context: 'tenant' } });
    expect(define).toThrow(/deduplicate.context must be a list/);
  });
});

test('a job is dropped if, and only if, one like it stands that is due when it is needed', async ({
  app,
}) => {
  const Sync = app.worker({ name: 'Sync', deduplicate: true, timeout: '1m' });
  const kinds = [{}, { expiresIn: '1h' }, { keepResult: true }, { retry: false }, { timeout: '1s' }];
  const usual = [{}, { keepResult: false }, { timeout: '1m' }, { queue: 'golf' }];
  const step = fc.tuple(fc.nat(kinds.length - 1), fc.constantFrom(...usual), fc.nat(2));
  for (const [round, steps] of fc
    .sample(fc.array(step, { minLength: 8 }), { seed: 1, numRuns: 40 })
    .entries()) {
    const standing = [];
    for (const [kind, options, hours] of steps) {
      const job = Sync.set({ ...options, ...kinds[kind], delay: `${hours}h` }).job(round);
      const [{ jid, duplicate }] = await app.enqueue([job]);
      const twins = standing.filter(
        (other) => other.kind === kind && other.hours <= hours && !other.hours === !hours,
      );
      expect(duplicate).toBe(twins.length > 0);
      if (duplicate) expect(twins.map((twin) => twin.jid)).toContain(jid);
      else standing.push({ jid, kind, hours });
    }
  }
});

test('a delayed job that is run now, or deleted, stands in for no delayed one', async ({ app, redis }) => {
  const Sync = app.worker({ name: 'Sync', deduplicate: true });
  const first = await Sync.performIn('1h');
  await app.admin.runNow(first);
  const second = await Sync.performIn('1h');
  await app.admin.delete(second);
  expect(new Set([first, second, await Sync.performIn('1h'), await Sync.performAsync()]).size).toBe(3);
  await app.admin.deleteAll({ all: true });
  expect(await locks(redis)).toEqual([]);
});

test('a job does not expire while a twin that it turned away is still wanted', async ({ app, redis }) => {
  const Sync = app.worker({
    name: 'Sync',
    deduplicate: true,
    expiresIn: '2s',
    keepResult: true,
    perform() {},
  });
  const [wanted, unwanted] = await Sync.performBulk([[1], [2]]);
  await redisTimePasses(redis, 1200);
  expect(await Sync.performAsync(1)).toBe(wanted);
  await redisTimePasses(redis, 800);
  await app.start();
  await Sync.result(wanted);
  await expect(Sync.result(unwanted)).rejects.toMatchObject({ code: 'EXPIRED' });
  expect(await locks(redis)).toEqual([]);
});

test('a batch and a job outside it do not rely on each other', async ({ app }) => {
  const [ran, told] = [[], latch()];
  const Part = app.worker({ name: 'Part', deduplicate: true, perform: (_job, n) => ran.push(n) });
  const Told = app.worker({ name: 'Told', perform: (job) => told.open(job.batch.succeeded) });
  const { id } = await app.batch({ jobs: [Part.job(1)] });
  await Part.performBulk([[1], [2]]);
  await app.admin.cancelBatch(id);
  await app.batch({ jobs: [Part.job(2), Part.job(2)], onSuccess: Told.job() });
  await app.start({ concurrency: 1 });
  expect([await told, ran]).toEqual([1, [1, 2, 2]]);
});

describe('an accepted rerun', () => {
  /** Starts a job that ends as `first` says once `go` is open, and gives it a twin. */
  async function accepted(app, first, { ttl, ...options } = {}) {
    const [ran, go] = [[], latch()];
    const definition = {
      name: 'Index',
      deduplicate: { until: 'executed', rerun: true, key: () => 'one', ttl },
      retryIn: () => '1ms',
      perform: (job, version) => (ran.push(version) === 1 ? first(job, go) : version),
      ...options,
    };
    const Index = app.worker(definition);
    const jid = await Index.performAsync('first');
    const server = await app.start();
    await expect.poll(() => ran).toEqual(['first']);
    return { Index, definition, server, ran, go, jid, twin: await Index.performAsync('twin') };
  }
  const failing = (error) => (_job, go) => go.then(() => Promise.reject(error));

  test.for([
    ['is put off', new RetryLater('1ms'), ['first', 'first', 'twin']],
    ['is retried', new Error('no'), ['first', 'first', 'twin']],
    ['dies', new Fatal('no'), ['first', 'twin']],
  ])('runs after a job that %s, though Redis evicts', async ([, error, runs], { app, redis }) => {
    const { ran, go, jid, twin, Index } = await accepted(app, failing(error));
    await fillOnce(redis);
    expect([twin, await redis.llen('queue:default')]).toEqual([jid, 0]);
    expect(await Index.performIn('1h', 'later')).not.toBe(jid);
    go.open();
    await expect.poll(() => ran).toEqual(runs);
    await app.admin.deleteAll({ state: 'scheduled' });
    await app.close();
    expect(await leftovers(redis)).toEqual([]);
  });

  test('runs after a deploy has handed its job back at a checkpoint', async ({ app, newApp }) => {
    const { ran, go, server, definition } = await accepted(app, (job, go) =>
      go.then(() => job.checkpoint(1)),
    );
    app.on('quiet', go.open);
    await server.stop();
    const next = newApp();
    next.worker(definition);
    await next.start();
    await expect.poll(() => ran).toEqual(['first', 'first', 'twin']);
  });

  test('runs when its job is cancelled', async ({ app }) => {
    const { ran, jid } = await accepted(app, untilAborted);
    await app.admin.cancel(jid);
    await expect.poll(() => ran).toEqual(['first', 'twin']);
  });

  test('runs when its job is cancelled while that waits for a retry', async ({ app, redis }) => {
    const { ran, go, jid } = await accepted(app, failing(new Error('no')), { retryIn: () => '5h' });
    go.open();
    await expect.poll(() => redis.zcard('retry')).toBe(1);
    await app.admin.cancel(jid);
    await expect.poll(() => ran, { timeout: 20_000 }).toEqual(['first', 'twin']);
  });

  test('is found by a cancel that verifies', async ({ app }) => {
    const { Index, go, twin } = await accepted(app, (_job, go) => go, { keepResult: true });
    await app.admin.cancel(twin, { verify: true });
    go.open();
    await expect(Index.result(twin)).rejects.toMatchObject({ code: 'CANCELLED' });
  });

  test("waits out a run that is longer than the lock's ttl and its own expiresIn", async ({ app, redis }) => {
    const { ran, go } = await accepted(app, (_job, go) => go, { ttl: '500ms', expiresIn: '500ms' });
    const isPutOff = async () =>
      (await redis.zscore('yardmaster:expiries', (await locks(redis))[0])) - Date.now();
    await expect.poll(isPutOff).toBeGreaterThan(1000);
    expect(ran).toEqual(['first']);
    go.open();
    await expect.poll(() => ran).toEqual(['first', 'twin']);
  });

  test.for([false, true])(
    'runs if another tool deletes its job (then a twin: %s)',
    async (twins, { app, redis }) => {
      const { ran, server, Index } = await accepted(app, untilAborted, { ttl: '500ms' });
      await server.stop();
      await redis.del('queue:default');
      await redisTimePasses(redis, 500);
      if (twins) await Index.performAsync('latest');
      await app.start();
      await expect.poll(() => ran).toEqual(['first', twins ? 'latest' : 'twin']);
      await expect.poll(() => locks(redis)).toEqual([]);
    },
  );

  test('has a jid and a result of its own, and can be cancelled by itself', async ({ app, redis }) => {
    const { Index, ran, go, jid, twin } = await accepted(app, (_job, go) => go, { keepResult: true });
    await app.admin.cancel(twin);
    const [next, latest] = await Index.performBulk([['next'], ['latest']]);
    expect([new Set([jid, twin, next]).size, latest]).toEqual([3, next]);
    expect(await Index.status(next)).toEqual({ state: 'queued', attempt: 0 });
    go.open('stale');
    expect([await Index.result(jid), await Index.result(next)]).toEqual(['stale', 'latest']);
    await expect(Index.result(twin)).rejects.toMatchObject({ code: 'CANCELLED' });
    expect([ran, await locks(redis)]).toEqual([['first', 'latest'], []]);
  });

  test('is a member of its batch, whose callback comes after it', async ({ app }) => {
    const [ran, told] = [[], latch()];
    const Part = app.worker({
      name: 'Part',
      deduplicate: { until: 'executed', rerun: true },
      perform: (job) => ran.push(job.jid) === 1 && job.batch.add([Part.job(), Part.job()]),
    });
    const Told = app.worker({ name: 'Told', perform: (job) => told.open([job.batch.succeeded, ran.length]) });
    await app.batch({ jobs: [Part.job()], onSuccess: Told.job() });
    await app.start();
    expect(await told).toEqual([2, 2]);
  });
});

test('a lock with a TTL, from an earlier release, turns away only a true twin, and outlasts eviction', async ({
  app,
  redis,
}) => {
  const Index = app.worker({ name: 'Index', deduplicate: true });
  const key = 'yardmaster:lock:Index:CAqe1ChVnvYCZotMAPEU8aEcP2s';
  await redis.set(key, 'earlier 1700000000000', 'EX', 3600);
  expect(await Index.performAsync(1)).toBe('earlier');
  await fillOnce(redis);
  expect(await Index.performAsync(1)).toBe('earlier');
  for (const terms of ['batch:ab12', 'expires:9000000000000']) {
    await redis.set(key, `earlier 1700000000000 ${terms}`, 'EX', 3600);
    expect(await Index.performAsync(1)).not.toBe('earlier');
  }
});

test("such a lock may be another tenant's, so nobody is given its job's result", async ({ app, redis }) => {
  const Index = app.worker({ name: 'Index', deduplicate: true, keepResult: '1h' });
  await redis.set('yardmaster:lock:Index:CAqe1ChVnvYCZotMAPEU8aEcP2s', 'earlier 1700000000000', 'EX', 3600);
  await redis.hset('yardmaster:result:earlier', { state: 'waiting', keep: 3_600_000 });
  expect(await Index.performAsync(1)).not.toBe('earlier');
});

test('a job that Redis has lost leaves no lock and no record', async ({ app, redis, redisServer }) => {
  const [ran, go] = [[], latch()];
  const Index = app.worker({
    name: 'Index',
    deduplicate: { until: 'executed' },
    keepResult: '1s',
    async perform(job) {
      ran.push(job.jid);
      await go;
      job.progress(1);
      throw new Error('no');
    },
  });
  await app.start();
  await redis.save();
  const jid = await Index.performAsync();
  await expect.poll(() => Index.status(jid)).toMatchObject({ state: 'running' });
  await redisServer.stop('SIGKILL');
  await redisServer.start();
  go.open();
  await expect.poll(() => redis.get('stat:failed')).toBe('1');
  await expect.poll(() => redis.keys('yardmaster:[lr][oe][cs][ku]*')).toEqual([]);
});
