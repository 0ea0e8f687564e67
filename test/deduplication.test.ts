import { expect } from 'vitest';
import { Fatal } from 'yardmaster';
import { latch, test } from './support/fixtures.js';
import { gateKeys } from './support/gates.js';

const locks = (redis) => redis.keys('yardmaster:[lt][ow][ci][kn]:*');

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
  expect(await redis.ttl((await locks(redis))[0])).toBeGreaterThan(3 * 3600 - 60);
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
  expect(await redis.ttl((await locks(redis))[0])).toBeGreaterThan(6 * 3600 - 60);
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
