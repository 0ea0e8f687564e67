import { expect, onTestFinished } from 'vitest';
import { Fatal } from 'yardmaster';
import { z } from 'zod';
import { test } from './faults/fleet.js';
import {
  atLeast,
  beat,
  DAY,
  EVERY_SECOND,
  entry,
  KEY,
  newYear,
  skips,
  steps,
  YEARLY,
} from './support/cron.js';
import { latch } from './support/fixtures.js';
import { expiryOf } from './support/leftovers.js';

/** Leaves Redis as it would be had the entry's last server stopped at `time`. */
async function stoppedAt(time, app, redis) {
  await app.start();
  await expect.poll(() => redis.exists(KEY)).toBe(1);
  await app.close();
  await redis.hset(KEY, 'cursor', time, 'since', time);
  await redis.hdel(KEY, 'busyUntil');
  await redis.del('queue:default');
}

/** Resolves once another entry of the app has ticked twice, so that `beat` has had its chance. */
async function twoTicksOf(app) {
  const done = latch();
  let runs = 0;
  const Witness = app.worker({ name: 'Witness', perform: () => ++runs === 2 && done.open() });
  app.cron('witness', { schedule: EVERY_SECOND, job: Witness.job() });
  await app.start();
  await done;
}

test('each tick makes one job while servers come and go and replies are lost', async ({ newApp, proxy }) => {
  const ticks = [];
  const serve = () => beat(newApp({ redis: proxy.url }), ticks, { overlap: true }).start();
  const startedAt = Date.now();
  const servers = await Promise.all([1, 2, 3, 4, 5].map(serve));
  for (const event of ['reply', 'request', 'reply']) {
    const seen = ticks.length;
    await proxy.next(
      event,
      ({ name }) => name === 'enqueue',
      ({ wire }) => wire.cut(),
    );
    await Promise.all([servers.shift().stop(), serve().then((server) => servers.push(server))]);
    await expect.poll(() => ticks.length).toBeGreaterThan(seen);
  }
  await expect.poll(() => ticks.length).toBeGreaterThan(3);
  expect(steps(ticks)).toEqual(new Set([1000]));
  expect(Math.min(...ticks)).toBeGreaterThan(startedAt);
});

test("a tick's job passes routing, the schema and client middleware", async ({ app, redis }) => {
  const Report = app.worker({ name: 'Report', urgency: 'high', args: z.tuple([z.string()]) });
  app.useClient((job, next) => {
    job.context.via = 'middleware';
    return next();
  });
  app.cron('report', { schedule: EVERY_SECOND, job: Report.job('daily') });
  app.cron('wrong', { schedule: EVERY_SECOND, job: Report.job(7) });
  const errors = [];
  app.on('error', (error) => errors.push(error.code));
  await app.start({ queues: ['golf'] });
  await expect
    .poll(() => redis.queued('alpha'))
    .toMatchObject([{ class: 'Report', args: ['daily'], context: { via: 'middleware' } }]);
  await expect.poll(() => errors).toEqual(['INVALID_ARGUMENTS']);
});

test('ticks are skipped while the last job is queued, until it is cancelled, and each is logged once', async ({
  newApp,
  logs,
}) => {
  const apps = [1, 2, 3].map(() => beat(newApp(), []));
  await Promise.all(apps.map((app) => app.start({ queues: ['golf'] })));
  await expect.poll(() => skips(logs).length).toBe(2);
  const { skipped, lastJob } = await entry(apps[0]);
  expect(skipped).toBeGreaterThanOrEqual(2);
  expect(skips(logs)[0]).toMatchObject({ level: 'warn', cron: 'beat', jid: lastJob.jid });
  await apps[0].admin.cancel(lastJob.jid);
  await expect.poll(() => entry(apps[0])).toMatchObject({ enqueued: 2 });
  expect(steps(skips(logs).map(({ tick }) => Date.parse(tick)))).toEqual(new Set([1000]));
});

test.for([
  ['dead', {}, new Fatal('no')],
  ['discarded', { retry: false }, new Error('no')],
])('ticks go on after a job that is %s', async ([result, options, error], { app }) => {
  await beat(app, [], { worker: { ...options, perform: () => Promise.reject(error) } }).start();
  await expect.poll(() => entry(app)).toMatchObject({ enqueued: atLeast(2), lastJob: { result } });
});

test('a job that another tool deleted holds ticks back only for a time', async ({ app, redis }) => {
  await beat(app, []).start({ queues: ['golf'] });
  await expect.poll(() => redis.del('queue:default')).toBe(1);
  expect(Number(await redis.hget(KEY, 'busyUntil'))).toBeLessThanOrEqual(Date.now() + 3_600_000);
  await app.admin.pauseCron('beat');
  await redis.hset(KEY, 'busyUntil', Date.now() - 1);
  expect((await entry(app)).lastJob.result).toBe('lost');
  await app.admin.resumeCron('beat');
  await expect.poll(() => redis.llen('queue:default')).toBe(1);
});

test.for([
  ['in a queue that nobody serves', () => {}, ['golf']],
  ['at a hold', (admin) => admin.hold({ selector: 'worker_name=Beat' })],
  [
    'in the queue that a rule sent it to',
    (admin) => admin.reroute({ selector: 'worker_name=Beat', to: 'golf', force: true }),
    ['default'],
  ],
])(
  'jobs do not pile up behind one that has been %s for hours',
  async ([, arrange, queues], { newApp, redis }) => {
    const app = beat(newApp(), []);
    await arrange(app.admin);
    const server = await app.start(queues && { queues });
    await expect.poll(() => entry(app)).toMatchObject({ skipped: atLeast(1) });
    await server.stop();
    const earlier = Date.now() - 5 * 3_600_000;
    await redis.hset(KEY, 'busyUntil', earlier + 3_600_000);
    for (const key of await redis.keys('queue:*')) {
      const job = JSON.parse(await redis.lindex(key, 0));
      await redis.lset(key, 0, JSON.stringify({ ...job, enqueued_at: earlier / 1000 }));
    }
    const { skipped, lastJob } = await entry(app);
    expect(lastJob.result).toBe('unfinished');
    await app.start(queues && { queues });
    await expect.poll(() => entry(app)).toMatchObject({ skipped: atLeast(skipped + 1), enqueued: 1 });
  },
);

test('a job that runs for over an hour is not taken for deleted', async ({ newApp, redis }) => {
  const held = latch();
  onTestFinished(held.open);
  const app = newApp({ lease: '1s' });
  await beat(app, [], { worker: { perform: () => held } }).start();
  await expect.poll(() => redis.hexists(KEY, 'busyUntil')).toBe(1);
  await redis.hset(KEY, 'busyUntil', Date.now() + 60_000);
  await expect.poll(async () => (await redis.hget(KEY, 'busyUntil')) - Date.now()).toBeGreaterThan(60_000);
});

test('a tick whose job is a duplicate is skipped, and holds nothing back', async ({ app, redis, logs }) => {
  beat(app, [], { worker: { deduplicate: true } });
  await app.push({ worker: 'Beat' });
  const server = await app.start({ queues: ['golf'] });
  await expect.poll(() => entry(app)).toMatchObject({ skipped: atLeast(1), enqueued: 0, lastJob: null });
  await expect.poll(() => skips(logs)[0]?.msg).toMatch(/duplicate/);
  expect(await redis.llen('queue:default')).toBe(1);
  await server.stop();
  await app.start();
  await expect.poll(() => entry(app)).toMatchObject({ lastJob: { result: 'done' } });
});

test('after a month down, only the latest missed tick runs', async ({ newApp, redis }) => {
  const ticks = [];
  await stoppedAt(Date.now() - 30 * DAY, beat(newApp(), []), redis);
  const startedAt = Date.now();
  const app = beat(newApp(), ticks, { overlap: true });
  await app.start();
  await expect.poll(() => ticks.length).toBeGreaterThan(1);
  expect(ticks[0]).toBeGreaterThan(startedAt - 1000);
  expect((await entry(app)).missed).toBe(1000);
});

test.for([
  ['runs once', {}, [newYear(0)], 2],
  ['does not run with catchUp: false', { catchUp: false }, [], 3],
  ['does not run once the schedule has changed', { schedule: '0 0 2 1 *' }, [], 0],
  ['does not run once the zone has changed', { timeZone: 'Asia/Tokyo' }, [], 0],
])('a missed tick %s', async ([, options, expected, missed], { newApp, redis }) => {
  const ticks = [];
  await stoppedAt(newYear(-3), beat(newApp(), [], { schedule: YEARLY }), redis);
  const app = beat(newApp(), ticks, { schedule: YEARLY, ...options });
  const rival = beat(newApp(), ticks, { schedule: YEARLY, ...options });
  await Promise.all([twoTicksOf(app), rival.start({ queues: ['golf'] })]);
  expect(ticks).toEqual(expected);
  expect((await entry(app)).missed).toBe(missed);
});

test('in a rolling deploy no tick is doubled, and operators see the new schedule', async ({ newApp }) => {
  const ticks = [];
  const old = beat(newApp(), ticks, { overlap: true });
  await old.start();
  const next = await beat(newApp(), ticks, { overlap: true, schedule: '*/2 * * * * *' }).start();
  await expect.poll(() => ticks.length).toBeGreaterThan(2);
  expect(steps(ticks)).toEqual(new Set([1000]));
  expect(await entry(old)).toMatchObject({ schedule: '*/2 * * * * *', servers: 2 });
  await next.stop();
  await expect.poll(() => entry(old)).toMatchObject({ schedule: EVERY_SECOND, servers: 1 });
});

test('an entry stops when its servers are quiet or no longer have it, and then expires', async ({
  newApp,
  redis,
}) => {
  const app = beat(newApp(), []);
  const server = await app.start();
  await expect.poll(() => entry(app)).toMatchObject({ lastJob: { result: 'done' } });
  await server.quiet();
  const { lastTick } = await entry(app);
  await twoTicksOf(newApp());
  expect(await entry(app)).toMatchObject({ lastTick, servers: 0, nextTick: null });
  await expect(app.admin.runCron('beat')).rejects.toThrow('No running server has cron beat');
  expect(((await expiryOf(redis, KEY)) - Date.now()) / DAY).toBeCloseTo(60);
  await server.stop();
  await redis.zadd('yardmaster:expiries', 1, KEY);
  await expect.poll(() => redis.exists(KEY)).toBe(0);
  expect(await redis.zrange('yardmaster:crons', 0, -1)).toEqual(['witness']);
});

test('ticks go on when Redis comes back empty, and a slow entry is published again', async ({
  newApp,
  redis,
}) => {
  const ticks = [];
  const app = beat(newApp({ lease: '1s' }), ticks);
  app.cron('yearly', { schedule: YEARLY, job: app.worker({ name: 'Yearly' }).job() });
  await app.start();
  await expect.poll(() => ticks.length).toBeGreaterThan(0);
  await redis.flushall();
  const flushedAt = Date.now();
  await expect.poll(() => ticks.filter((tick) => tick > flushedAt).length).toBeGreaterThan(1);
  expect(new Set(ticks).size).toBe(ticks.length);
  await expect.poll(() => app.admin.cron()).toMatchObject([{ servers: 1 }, { name: 'yearly', servers: 1 }]);
});

test('a stall of a few seconds costs no tick of an entry that allows overlap', async ({ app, redis }) => {
  const ticks = [];
  await beat(app, ticks, { overlap: true }).start();
  await expect.poll(() => ticks.length).toBeGreaterThan(0);
  await redis.client('PAUSE', 2100, 'ALL');
  await expect.poll(() => ticks.length).toBeGreaterThan(2);
  expect(steps(ticks)).toEqual(new Set([1000]));
});

test('an entry defined after the start is picked up, and under hotReload replaced', async ({ newApp }) => {
  const [older, newer] = [[], []];
  const app = newApp({ hotReload: true, lease: '1s' });
  await app.start();
  beat(app, older);
  await expect.poll(() => older.length).toBeGreaterThan(0);
  beat(app, newer, { schedule: YEARLY });
  await expect.poll(() => entry(app)).toMatchObject({ schedule: YEARLY, nextTick: newYear(1) });
  const { lastTick } = await entry(app);
  await twoTicksOf(app);
  expect((await entry(app)).lastTick).toBe(lastTick);
});

test('between ticks, an entry costs no call', async ({ newApp, proxy }) => {
  const calls = [];
  const app = beat(newApp({ redis: proxy.url, lease: '1s' }), [], { schedule: YEARLY });
  proxy.on('request', ({ name }) => calls.push(name));
  await app.start();
  const beats = () => calls.filter((name) => name === 'beat').length;
  await expect.poll(beats).toBeGreaterThan(5);
  calls.length = 0;
  await expect.poll(beats).toBeGreaterThan(16);
  expect(calls.filter((name) => /look|running|enqueue/.test(name))).toEqual([]);
});

test('an operator without the app runs an entry, once even if the reply is lost', async ({
  newApp,
  proxy,
}) => {
  const held = latch();
  const jids = [];
  const worker = { perform: (job) => jids.push(job.jid) && held };
  await Promise.all([1, 2].map(() => beat(newApp(), [], { schedule: YEARLY, worker }).start()));
  const operator = newApp({ redis: proxy.url });
  await expect
    .poll(() => entry(operator))
    .toMatchObject({ name: 'beat', worker: 'Beat', timeZone: 'UTC', nextTick: newYear(1), lastTick: null });

  proxy.next(
    'reply',
    ({ name, reply }) => name === 'steer' && !/NOSCRIPT/.test(reply),
    ({ wire }) => wire.cut(),
  );
  const { jid, duplicate } = await operator.admin.runCron('beat');
  await expect.poll(() => jids).toEqual([jid]);
  expect([duplicate, await operator.admin.runCron('beat')]).toEqual([false, { jid, duplicate: true }]);
  held.open();
  await expect.poll(() => entry(operator)).toMatchObject({ lastJob: { jid, result: 'done' } });
  const second = await operator.admin.runCron('beat');
  await expect.poll(() => jids).toEqual([jid, second.jid]);
  await expect(operator.admin.pauseCron('bet')).rejects.toThrow('Did you mean "beat"?');
});

test('a pause outlasts a restart, and its ticks are logged and not caught up', async ({ newApp, logs }) => {
  const ticks = [];
  const first = beat(newApp(), []);
  await first.start();
  await first.admin.pauseCron('beat');
  await first.close();
  const app = beat(newApp(), ticks);
  await twoTicksOf(app);
  expect(await entry(app)).toMatchObject({ paused: true, nextTick: null });
  expect(skips(logs).at(-1)).toMatchObject({ level: 'info', msg: expect.stringMatching(/paused/) });
  ticks.length = 0;
  const resumedAt = Date.now();
  await app.admin.resumeCron('beat');
  await expect.poll(() => ticks[0]).toBeGreaterThan(resumedAt);
  expect((await entry(app)).missed).toBe(0);
});

test.for([
  [{ schedule: '* * * *' }, /schedule must be five cron fields/],
  [{ schedule: '2030-01-01T00:00:00' }, /schedule must be five cron fields/],
  [{ schedule: '61 * * * *' }, /"61 \* \* \* \*" is no cron expression/],
  [{ schedule: '0 0 30 2 *' }, /never fires/],
  [{ schedule: undefined }, /needs a schedule/],
  [{ timeZone: 'Mars/Olympus' }, /timeZone must be a time zone/],
  [{ timeZone: 'IST' }, /timeZone must be a time zone's IANA name/],
  [{ timezone: 'UTC' }, /Did you mean "timeZone"/],
  [{ job: 'Beat' }, /job must be a job made by/],
])('%o is an error at definition', ([options, message], { app }) => {
  expect(() => beat(app, [], options)).toThrow(message);
});

test('so are arguments that are not JSON, and a name defined twice', ({ app }) => {
  const Other = beat(app, []).worker({ name: 'Other' });
  expect(() => app.cron('other', { schedule: '@daily', job: Other.job(new Date()) })).toThrow(/Date/);
  expect(() => app.cron('beat', { schedule: '@daily', job: Other.job() })).toThrow('defined twice');
});
