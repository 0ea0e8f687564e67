import { fillOnce } from '../support/control.js';
import { saying, test } from './fleet.js';

test('a Redis that may evict jobs is refused with the fix, unless the risk is accepted', async ({
  app,
  redis,
  logs,
  expect,
}) => {
  await redis.config('SET', 'maxmemory-policy', 'allkeys-lru');

  await expect(app.start()).rejects.toThrow(/allkeys-lru.*maxmemory-policy noeviction.*allowEviction: true/);
  expect(await redis.scard('processes')).toBe(0);

  await app.start({ allowEviction: true });
  expect(saying(logs, /allkeys-lru/)).toMatchObject([{ level: 'warn' }]);
});

test('a Redis that evicts only keys with an expiry gets no warning', async ({ app, redis, logs, expect }) => {
  await redis.config('SET', 'maxmemory-policy', 'volatile-lru');

  await app.start();

  expect(saying(logs, /volatile-lru/)).toEqual([]);
  expect((await app.admin.doctor()).findings).toContainEqual(
    expect.objectContaining({ check: 'eviction', level: 'ok' }),
  );
});

test('a user who may not run CONFIG or INFO starts normally', async ({ app, redis, logs, expect }) => {
  await redis.acl('SETUSER', 'default', '-config', '-info');
  const runs = [];
  const Mail = app.worker({ name: 'Mail', perform: (job) => runs.push(job.jid) });

  await app.start();
  const jid = await Mail.performAsync();

  await expect.poll(() => runs).toEqual([jid]);
  expect(logs.filter(({ level }) => level !== 'info')).toEqual([]);
});

test('what an earlier release stored loses its TTL, and keeps its time', async ({ app, redis, expect }) => {
  const expiry = Date.now() + 3_600_000;
  const names = ['twin:Index:a', 'result:b', 'starts:rate:Index/', 'gate:rate:Index/', 'cron:beat'];
  const keys = names.map((name) => `yardmaster:${name}`);
  for (const key of keys) await redis.set(key, '1', 'PXAT', expiry);
  await redis
    .multi()
    .zadd('yardmaster:manifests', 1, 'digest')
    .pexpireat('yardmaster:manifests', expiry)
    .exec();

  await app.start();
  await expect.poll(() => redis.exists('yardmaster:upgrade')).toBe(0);
  await fillOnce(redis);

  expect(await redis.exists(keys)).toBe(keys.length);
  expect(await redis.zmscore('yardmaster:expiries', keys)).toEqual(keys.map(() => String(expiry)));
});
