import { expect } from 'vitest';
import { liveProcesses, servedQueues } from '../dist/features/manifest/processes.js';
import { fillOnce } from './support/control.js';
import { test } from './support/fixtures.js';
import { expiryOf } from './support/leftovers.js';

const perform = () => {};
const published = async (app) => (await app.admin.workers()).map(({ name, queue }) => `${name} ${queue}`);

test('an app lists its own workers without Redis', async ({ app, redisServer }) => {
  await redisServer.stop();
  app.worker({ name: 'Sync', urgency: 'high', aliases: ['OldSync'], perform });
  app.worker({ name: 'InRuby', queue: 'ruby' });

  expect(await app.admin.workers()).toMatchObject([
    { name: 'InRuby', queue: 'ruby', routed: false, canPerform: false },
    { name: 'Sync', queue: 'alpha', routed: true, canPerform: true, aliases: ['OldSync'] },
  ]);
});

test('operators know the workers while a server runs, and for days after', async ({ app, newApp, redis }) => {
  const operator = newApp();
  expect(await operator.admin.workers()).toEqual([]);
  app.worker({ name: 'Sync', urgency: 'high', tags: ['network'], perform });

  const server = await app.start();
  expect(await operator.admin.workers()).toEqual(await app.admin.workers());
  await server.stop();
  expect(await operator.admin.workers()).toEqual(await app.admin.workers());

  const keys = await redis.keys('yardmaster:manifest*');
  expect(keys).toHaveLength(2);
  for (const key of keys) expect((await expiryOf(redis, key)) - Date.now()).toBeCloseTo(7 * 86_400_000, -6);
});

test("eviction takes no manifest, not even an earlier release's", async ({ app, newApp, redis }) => {
  await redis.set('yardmaster:manifest:old', '{"workers":[],"rules":[],"queues":[],"limits":{}}', 'EX', 600);
  await redis
    .multi()
    .zadd('yardmaster:manifests', Date.now() / 1000, 'old')
    .expire('yardmaster:manifests', 600)
    .exec();
  app.worker({ name: 'Sync', perform });
  await (await app.start()).stop();
  await fillOnce(redis);

  expect(await published(newApp())).toEqual(['Sync default']);
  expect(await redis.exists('yardmaster:manifest:old')).toBe(1);
});

test('the manifest follows later workers, and returns to an emptied Redis', async ({
  app,
  newApp,
  redis,
}) => {
  const operator = newApp();
  await app.start({ lease: '1s' });
  app.worker({ name: 'Late', perform });
  await expect.poll(() => published(operator)).toEqual(['Late default']);

  await redis.flushall();
  await expect.poll(() => published(operator)).toEqual(['Late default']);
});

test('a full Redis takes the manifest, and heartbeats do not send it again', async ({
  app,
  newApp,
  redis,
}) => {
  await redis.config('SET', 'maxmemory', 1);
  app.worker({ name: 'Sync', perform });
  let beats = 0;
  app.on('heartbeat', () => beats++);
  await app.start({ lease: '1s' });
  const stamp = await redis.zrange('yardmaster:manifests', 0, -1, 'WITHSCORES');

  await expect.poll(() => beats).toBeGreaterThan(3);
  expect(await redis.zrange('yardmaster:manifests', 0, -1, 'WITHSCORES')).toEqual(stamp);
  expect(await published(newApp())).toEqual(['Sync default']);
});

test('in a rolling deploy the newest server decides, until it is rolled back', async ({ newApp }) => {
  const [old, fresh, operator] = [newApp(), newApp({ queueRouting: { beta: '*' } }), newApp()];
  for (const name of ['Kept', 'Former', 'Retired']) old.worker({ name, perform });
  fresh.worker({ name: 'Kept', perform });
  fresh.worker({ name: 'Renamed', aliases: ['Former'], perform });
  await old.start();
  await fresh.start();
  expect(await published(operator)).toEqual(['Kept beta', 'Renamed beta', 'Retired default']);

  await fresh.close();
  await old.close();
  expect(await published(operator)).toEqual(['Former default', 'Kept default', 'Retired default']);
});

test("live processes include Ruby's, and only those that take jobs serve a queue", async ({ app, redis }) => {
  await redis.sadd('processes', 'ruby', 'quiet', 'broken', 'expired');
  await redis.hset('ruby', { info: '{"queues":["legacy"],"started_at":3}', quiet: 'false' });
  await redis.hset('quiet', { info: '{"queues":["drained"],"started_at":2}', quiet: 'true' });
  await redis.hset('broken', { info: '{' });
  await app.start({ queues: ['alpha'] });

  const processes = await liveProcesses(app.runtime.connection);
  expect(processes.slice(1).map(({ identity }) => identity)).toEqual(['ruby', 'quiet', 'broken']);
  expect([...servedQueues(processes)]).toEqual(['alpha', 'legacy']);
});
