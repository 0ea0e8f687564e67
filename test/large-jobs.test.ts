import { expect } from 'vitest';
import { range, test } from './faults/fleet.js';
import { said } from './support/control.js';
import { latch } from './support/fixtures.js';

const LARGE = 'x'.repeat(2 * 1024 * 1024);
const largeIn = (value) => [value].flat(Infinity).filter((part) => part?.length > LARGE.length).length;

test('a search meets large jobs a few at a time, deep in a long queue too', async ({
  app,
  newApp,
  proxy,
}) => {
  const [Small, Large] = [app.worker({ name: 'Small' }), app.worker({ name: 'Large' })];
  const small = range(30_500).map((id) => [id]);
  await Small.performBulk(small);
  await Large.performBulk(range(16).map(() => [LARGE]));
  await Small.performBulk(small);
  const counts = [];
  proxy.on('reply', ({ reply }) => counts.push(largeIn(reply)));

  const { count } = await newApp({ redis: proxy.url }).admin.deleteAll({ worker: 'Large', dryRun: true });

  expect(count).toBe(16);
  expect(Math.max(...counts)).toBeLessThanOrEqual(2);
});

test('an action takes large jobs one at a time', async ({ app, newApp, proxy }) => {
  const Later = app.worker({ name: 'Later' }).set({ at: new Date('2100-01-01') });
  await Later.performBulk(range(9).map((id) => [id]));
  await Later.set({ at: new Date('2100-01-02') }).performBulk(range(4).map(() => [LARGE]));
  const counts = [];
  proxy.on('request', ({ args }) => counts.push(largeIn(args)));

  expect(await newApp({ redis: proxy.url }).admin.killAll({ all: true })).toMatchObject({ count: 13 });
  expect(Math.max(...counts)).toBe(1);
});

const MEDIUM = 'x'.repeat(256 * 1024);
/** As many of those as reach the 2 MiB at which a call stops. */
const MEDIUM_PER_CALL = 8;

/** Resolves to a function that gives the largest sum of `count` over the commands of one script. */
async function watchScripts(redis, count) {
  const monitor = await redis.monitor();
  const [sums, caughtUp] = [[0], latch()];
  monitor.on('monitor', (_time, args, source) => {
    if (source === 'lua') sums[sums.length - 1] += count(args);
    else if (args[0] === 'echo') caughtUp.open();
    else sums.push(0);
  });
  return async () => {
    await redis.echo('end');
    await caughtUp;
    monitor.disconnect();
    return Math.max(...sums);
  };
}

const mediumScheduled = ([command, key, , job]) =>
  Number(command === 'ZADD' && key === 'schedule' && job.length > MEDIUM.length);

test('large dead jobs age out a few at a time, with one warning', async ({ app, redis, logs }) => {
  for (const id of range(30)) await redis.zadd('dead', 1, `${id}${MEDIUM}`);
  const most = await watchScripts(redis, ([command, key, , last]) =>
    command === 'ZREMRANGEBYRANK' && key === 'dead' ? Number(last) + 1 : 0,
  );
  await app.start();

  await expect.poll(() => redis.zcard('dead')).toBe(0);
  expect(await most()).toBe(MEDIUM_PER_CALL);
  await expect.poll(() => said(logs, /^Trimmed/)).toMatchObject([{ tooOld: 30, tooMany: 0 }]);
});

test.for(['succeed', 'are deleted', 'succeed while Redis refuses callbacks'])(
  'large callbacks are enqueued a few at a time, each once, when many batches %s',
  async (how, { app, redis, logs }) => {
    const [go, started, called] = [latch(), [], []];
    const Member = app.worker({ name: 'Member', perform: () => started.push(1) && go });
    const Callback = app.worker({ name: 'Callback', perform: (_job, id) => void called.push(id) });
    for (const id of range(30))
      await app.batch({ jobs: [Member.job()], onComplete: Callback.job(id, MEDIUM) });
    const most = await watchScripts(redis, mediumScheduled);

    if (how === 'are deleted') await app.admin.deleteAll({ worker: 'Member' });
    await app.start({ concurrency: 30 });
    if (how !== 'are deleted') await expect.poll(() => started).toHaveLength(30);
    const isRefused = how.includes('refuses');
    if (isRefused) await redis.set('schedule', 'taken');
    go.open();
    if (isRefused) {
      await expect.poll(() => JSON.stringify(logs)).toContain('part of what follows a job');
      await redis.del('schedule');
    }

    await expect.poll(() => called.toSorted((a, b) => a - b)).toEqual(range(30));
    expect(await most()).toBeLessThanOrEqual(MEDIUM_PER_CALL);
    expect(await redis.exists('yardmaster:failed-hooks')).toBe(0);
    if (!isRefused) expect(logs.filter(({ level }) => level === 'error')).toEqual([]);
  },
);

test.for(['end', 'have vanished'])(
  'large reruns are enqueued a few at a time, each once, when many jobs %s',
  async (how, { app, redis }) => {
    const [go, started, reruns] = [latch(), [], []];
    const Sync = app.worker({
      name: 'Sync',
      deduplicate: { until: 'executed', rerun: true, key: (id) => id },
      perform: (_job, id, text) => (text ? reruns.push(id) : started.push(id) && go),
    });
    await Sync.performBulk(range(30).map((id) => [id]));
    await app.start({ concurrency: 40 });
    await expect.poll(() => started).toHaveLength(30);
    for (const id of range(30)) await Sync.performAsync(id, MEDIUM);
    const most = await watchScripts(redis, mediumScheduled);

    if (how === 'end') go.open();
    else {
      await redis.del(await redis.keys('yardmaster:lock:*'));
      const twins = await redis.keys('yardmaster:twin:*');
      await redis.zadd('yardmaster:expiries', ...twins.flatMap((key) => [0, key]));
    }

    await expect.poll(() => reruns.toSorted((a, b) => a - b)).toEqual(range(30));
    expect(await most()).toBeLessThanOrEqual(MEDIUM_PER_CALL);
    go.open();
  },
);
