import { expect, onTestFinished } from 'vitest';
import { RetryLater } from 'yardmaster';
import { said } from './support/control.js';
import { atLeast, beat, entry, KEY, skips, YEARLY } from './support/cron.js';
import { latch, test } from './support/fixtures.js';

const failing = { perform: () => Promise.reject(new Error('no luck')), retryIn: () => '5h' };
const jidsIn = async (redis, set) => (await redis.inSet(set)).map(({ jid }) => jid);

/** Runs the entry `count` times, each once the job before has been put off. Resolves to their jids. */
async function runTimes(count, app, redis) {
  await expect.poll(() => entry(app)).toMatchObject({ servers: atLeast(1) });
  const jids = [];
  while (jids.length < count) {
    const { jid } = await app.admin.runCron('beat');
    jids.push(jid);
    await expect
      .poll(async () => [...(await jidsIn(redis, 'retry')), ...(await jidsIn(redis, 'schedule'))])
      .toContain(jid);
  }
  return jids;
}

test.for([
  ['a retry', failing],
  ['a retry with its lock', { ...failing, deduplicate: { until: 'executed' } }],
  ['a retry with its lock and rerun', { ...failing, deduplicate: { until: 'executed', rerun: true } }],
  ['the time of its RetryLater', { perform: () => Promise.reject(new RetryLater('5h')) }],
])('a job that waits for %s holds back no tick', async ([, worker], { app }) => {
  await beat(app, [], { worker }).start({ queues: ['default'] });
  await expect.poll(() => entry(app)).toMatchObject({ enqueued: 2, skipped: 0 });
});

test('nor does one that waits for a server that knows its worker', async ({ app, redis }) => {
  await beat(app, [], { worker: { perform: undefined } }).start({ queues: ['default'], lease: '1s' });
  await expect.poll(() => redis.zcard('retry')).toBeGreaterThanOrEqual(2);
});

test('nor does one that an older release left in the retry set, which counts among the ten', async ({
  app,
  redis,
}) => {
  const [now, jid] = [Date.now(), 'a'.repeat(24)];
  const due = now + 5 * 3_600_000;
  const ties = { cron: { name: 'beat', tick: now - 9000, missed: 0, overlap: false } };
  await redis.zadd('retry', (due + 0.4) / 1000, JSON.stringify({ class: 'Beat', jid, ties, args: [] }));
  const times = { since: now - 10_000, cursor: now, enqueuedAt: now - 9000, busyUntil: due + 3_600_000 };
  await redis.hset(KEY, { timing: 'UTC * * * * * *', jid, ...times });
  await beat(app, [], { worker: failing }).start();
  await expect.poll(() => entry(app)).toMatchObject({ enqueued: atLeast(1), skipped: 0 });
  await app.admin.pauseCron('beat');
  await expect.poll(async () => (await redis.zcard('retry')) - (await entry(app)).enqueued).toBe(1);
  await runTimes(11 - (await redis.zcard('retry')), app, redis);
  expect(await jidsIn(redis, 'dead')).toEqual([jid]);
});

test('a retry waits for the job of a later tick, and while it runs ticks are skipped', async ({
  newApp,
  logs,
}) => {
  const [later, retry, events] = [latch(), latch(), []];
  onTestFinished(() => [later.open(), retry.open()]);
  let failed;
  async function perform({ jid }) {
    events.push(jid === failed ? 'retry' : 'tick');
    failed ??= jid;
    if (events.length === 1) throw new Error('no');
    await (jid === failed ? retry : later);
    events.push('end');
  }
  const apps = [1, 2].map(() => beat(newApp(), [], { worker: { ...failing, perform } }));
  await Promise.all(apps.map((app) => app.start()));
  await expect.poll(() => events).toEqual(['tick', 'tick']);
  await apps[0].admin.retry(failed);
  await expect.poll(() => apps[0].admin.job(failed)).toMatchObject({ state: 'waiting' });
  later.open();
  await expect.poll(() => events).toEqual(['tick', 'tick', 'end', 'retry']);
  const seen = skips(logs).length;
  await expect.poll(() => skips(logs).length).toBeGreaterThan(seen);
  expect(await entry(apps[0])).toMatchObject({ enqueued: 2 });
});

test.for([false, true])(
  'with overlap %s, ten jobs wait for a retry, and older ones die as others do',
  async (overlap, { newApp, redis, logs }) => {
    const [deaths, exhausted] = [[], []];
    const worker = { ...failing, keepResult: '1h', retriesExhausted: ({ jid }) => exhausted.push(jid) };
    const apps = [1, 2].map(() => beat(newApp(), [], { schedule: YEARLY, overlap, worker }));
    for (const app of apps) app.on('death', ({ jid }) => deaths.push(jid));
    await Promise.all(apps.map((app) => app.start()));
    const jids = await runTimes(12, apps[0], redis);
    expect(await jidsIn(redis, 'retry')).toEqual(jids.slice(2));

    const oldest = jids.slice(0, 2).sort();
    await expect.poll(() => [deaths.toSorted(), exhausted.toSorted()]).toEqual([oldest, oldest]);
    expect(
      said(logs, /dead set/)
        .map(({ jid }) => jid)
        .sort(),
    ).toEqual(oldest);
    const error_message = expect.stringMatching(/Ten newer jobs of cron beat.*no luck$/);
    expect(await redis.inSet('dead')).toMatchObject([{ error_message }, { error_message }]);
    expect(await redis.hget(`yardmaster:result:${jids[0]}`, 'state')).toBe('failed');

    // It is the oldest again, so it has one attempt.
    await apps[0].admin.retry(jids[0]);
    await expect.poll(() => deaths.slice(2)).toEqual([jids[0]]);
    expect(await jidsIn(redis, 'retry')).toEqual(jids.slice(2));
    expect(await redis.hget(`yardmaster:result:${jids[0]}`, 'state')).toBe('failed');
  },
);

test('jobs that were deleted, killed or cancelled do not count, and one that was rewritten does', async ({
  app,
  redis,
}) => {
  await beat(app, [], { schedule: YEARLY, worker: failing }).start();
  const jids = await runTimes(10, app, redis);
  await app.admin.delete(jids[5]);
  await app.admin.kill(jids[6]);
  await app.admin.cancel(jids[7]);
  // As another tool and a migration would.
  await redis.zremrangebyrank('retry', -1, -1);
  const [oldest, score] = await redis.zpopmin('retry');
  await redis.zadd('retry', score, oldest.replace('"queue":"default"', '"queue":"golf"'));

  await runTimes(4, app, redis);
  expect(await jidsIn(redis, 'dead')).toEqual([jids[6]]);
  await runTimes(1, app, redis);
  expect(await jidsIn(redis, 'dead')).toEqual([jids[6], jids[0]]);
});

test('jobs that keep putting themselves off do not pile up either', async ({ app, redis }) => {
  const perform = () => Promise.reject(new RetryLater('5h'));
  await beat(app, [], { schedule: YEARLY, worker: { perform } }).start();
  const jids = await runTimes(11, app, redis);
  expect(await jidsIn(redis, 'schedule')).toEqual(jids.slice(1));
  const dead = { jid: jids[0], error_message: expect.stringMatching(/Ten newer/) };
  await expect.poll(() => redis.inSet('dead')).toMatchObject([dead]);
});
