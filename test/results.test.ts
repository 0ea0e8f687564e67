import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { Fatal } from 'yardmaster';
import { range, test } from './faults/fleet.js';
import {
  appModule,
  fillOnce,
  PLACES,
  redisTimePasses,
  rubyJob,
  said,
  untilAborted,
} from './support/control.js';
import { latch } from './support/fixtures.js';
import { expiryOf, leftovers } from './support/leftovers.js';

const echo = { name: 'Echo', keepResult: true, perform: (_job, value) => value };
const waitersOf = async (redis, jid) =>
  (await redis.hkeys(`yardmaster:result:${jid}`)).filter((field) => field.startsWith('waiter:'));

test('any JSON comes back as it was returned, in another process, before or after the run', async ({
  app,
  newApp,
  redis,
}) => {
  app.worker(echo);
  app.useServer(async (_job, next) => void (await next()));
  const Echo = newApp().worker({ name: 'Echo', keepResult: true });
  const samples = fc.sample(fc.jsonValue(), { seed: 1, numRuns: 600 }).map((value) => JSON.stringify(value));
  const json = samples.filter((text) => !/e\+|\d{16}/.test(text)).map((text) => JSON.parse(text));
  const values = [...json, 'é\u0000😀', 'x'.repeat(2_000_000), undefined];
  const jids = await Echo.performBulk(values.map((value) => [value]));
  const early = Promise.all(jids.map((jid) => Echo.result(jid)));
  await app.start();

  expect(await early).toEqual(values);
  expect(await Promise.all(jids.map((jid) => Echo.result(jid)))).toEqual(values);
  await app.close();
  expect(await leftovers(redis)).toEqual([]);
});

test('status follows a job from the schedule, through a retry, to its end', async ({ app, redis }) => {
  const [fail, finish] = [latch(), latch()];
  const Export = app.worker({
    name: 'Export',
    keepResult: '1m',
    async perform(job) {
      job.progress({ of: job.attempt });
      if (job.attempt === 1) await fail.then(() => Promise.reject(new RangeError('too far')));
      return finish;
    },
  });
  const bringForward = async (set) => redis.zadd(set, 1, ...(await redis.zrange(set, 0, 0)));
  expect(await Export.status(await Export.performIn('1h'))).toEqual({ state: 'scheduled', attempt: 0 });
  const jid = await Export.performAsync();
  const status = () => expect.poll(() => Export.status(jid));
  await status().toEqual({ state: 'queued', attempt: 0 });

  await app.start();
  await status().toEqual({ state: 'running', attempt: 1, progress: { of: 1 } });
  fail.open();
  await status().toMatchObject({ state: 'retrying', error: { name: 'RangeError', message: 'too far' } });
  await bringForward('retry');
  await status().toEqual({ state: 'running', attempt: 2, progress: { of: 2 } });
  finish.open('report.csv');
  await status().toEqual({ state: 'done', attempt: 2, progress: { of: 2 }, result: 'report.csv' });
  expect(await expiryOf(redis, `yardmaster:result:${jid}`)).toBeLessThanOrEqual(Date.now() + 60_001);
});

test('a job that its server hands back shows as queued', async ({ app }) => {
  const Long = app.worker({ name: 'Long', keepResult: true, perform: untilAborted });
  const [jid, server] = [await Long.performAsync(), await app.start()];
  await expect.poll(() => Long.status(jid)).toMatchObject({ state: 'running' });
  await server.stop();
  expect(await Long.status(jid)).toEqual({ state: 'queued', attempt: 1 });
});

test('a job that is retried from the dead set keeps its cursor, and gives a new result', async ({ app }) => {
  const perform = (job) =>
    job.cursor ?? job.checkpoint('half way').then(() => Promise.reject(new Fatal('no')));
  const Import = app.worker({ name: 'Import', keepResult: true, perform });
  const jid = await Import.performAsync();
  await app.start();
  await expect(Import.result(jid)).rejects.toThrow('no');

  await app.admin.retryAll({ state: 'dead' });
  expect(await Import.result(jid)).toBe('half way');
});

describe('result rejects', () => {
  test("when crashes kill the job, another client's too", async ({ newApp, project, redis }) => {
    const crash = `app.worker({ name: 'Crash', keepResult: true, async perform(job) {
      await job.checkpoint(1);
      process.kill(process.pid, 'SIGKILL');
    } });`;
    project.write({ 'jobs.js': appModule(false, crash, "lease: '2s'") });
    await redis.lpush('queue:default', rubyJob('Crash', 'ruby'));
    await project.yardmaster(['run', '-r', 'jobs.js']).exited;

    const app = newApp({ maxCrashes: 1, lease: '2s' });
    await app.start();
    const result = app.worker({ name: 'Crash', keepResult: true }).result('ruby');
    await expect(result).rejects.toThrow(/killed by crashes/);
  });

  test.for([1, false])('with the final error, under retry: %s', async (retry, { app }) => {
    const perform = (job) =>
      Promise.reject(Object.assign(new TypeError(`try ${job.attempt}`), { code: 'E1' }));
    const Fail = app.worker({ name: 'Fail', keepResult: true, retry, retryIn: () => '1ms', perform });
    await app.start();
    await expect(Fail.result(await Fail.performAsync())).rejects.toMatchObject({
      code: 'JOB_FAILED',
      name: 'TypeError',
      message: retry ? 'try 2' : 'try 1',
      cause: { code: 'E1' },
    });
  });

  test('as cancelled, while the job is still in the schedule', async ({ app, newApp, redis }) => {
    const Echo = app.worker(echo);
    const jid = await Echo.performIn('1d');
    const result = Echo.result(jid).catch((error) => error.code);
    await expect.poll(() => waitersOf(redis, jid)).toHaveLength(1);
    await newApp().admin.cancel(jid);

    expect(await result).toBe('CANCELLED');
    expect(await Echo.status(jid)).toMatchObject({ state: 'cancelled' });
  });

  test('as expired, or dropped by a rule', async ({ app, redis }) => {
    const Echo = app.worker(echo);
    await app.admin.drop({ selector: 'worker_name=Echo', args: { 0: 'unwanted' } });
    const jids = [await Echo.set({ expiresIn: '1ms' }).performAsync(), await Echo.performAsync('unwanted')];
    await redisTimePasses(redis, 10);
    await app.start();
    const codes = jids.map((jid) => Echo.result(jid).catch((error) => error.code));
    expect(await Promise.all(codes)).toEqual(['EXPIRED', 'DROPPED']);
  });

  test('at its timeout for a pending job, and at once for one unknown or forgotten', async ({ app }) => {
    const Echo = app.worker({ ...echo, keepResult: '20ms' });
    const jid = await Echo.performAsync(1);
    await expect(Echo.result(jid, { timeout: '20ms' })).rejects.toMatchObject({ code: 'RESULT_TIMEOUT' });
    await expect(Echo.result('nobody')).rejects.toMatchObject({ code: 'UNKNOWN_JOB' });

    await app.start();
    await expect.poll(() => Echo.status(jid)).toEqual({ state: 'unknown', attempt: 0 });
    await expect(Echo.result(jid)).rejects.toMatchObject({ code: 'UNKNOWN_JOB' });
  });

  test('when the app closes', async ({ app }) => {
    const Echo = app.worker(echo);
    const result = Echo.result(await Echo.performAsync()).catch((error) => error.code);
    await app.close();
    expect(await result).toBe('CLOSED');
  });
});

test('keepResult is needed, on the worker or in set(), and set() can turn it off', async ({ app, redis }) => {
  const [Plain, Echo] = [app.worker({ name: 'Plain', perform: () => 7 }), app.worker(echo)];
  await expect(Plain.result('a')).rejects.toThrow(/Worker Plain keeps no results.*keepResult/);
  await Echo.set({ keepResult: false }).performAsync();
  await Plain.performAsync();
  const Kept = Plain.set({ keepResult: true });
  const jid = await Kept.performAsync();
  await app.start({ concurrency: 1 });

  expect(await Kept.result(jid)).toBe(7);
  expect(await redis.keys('*result*')).toEqual([`yardmaster:result:${jid}`]);
});

test("twins share a result, and another client's job gets one", async ({ app, redis }) => {
  const Echo = app.worker({ ...echo, deduplicate: true });
  const [first, twin] = await Echo.performBulk([['same'], ['same']]);
  expect(await redis.keys('*result*')).toEqual([`yardmaster:result:${first}`]);
  await redis.lpush('queue:default', rubyJob('Echo', 'ruby', { args: [1] }));
  await app.start();

  expect(await Echo.result(twin)).toBe('same');
  await expect.poll(() => Echo.status('ruby')).toMatchObject({ state: 'done', result: 1 });
});

describe.for(PLACES)('$where', ({ threads }) => {
  const workers = `
    app.worker({ name: 'Odd', keepResult: true, perform: () => ({ at: new Date(), call() {} }) });
    app.worker({ name: 'Count', keepResult: true, async perform(job) {
      for (let done = 1; done <= 100_000; done++) job.progress(done);
      while (!existsSync('go')) await sleep(5);
      job.progress('all');
      return { total: 100_000 };
    } });`;

  test('progress is coalesced, and a result that is not JSON fails no job', async ({
    app,
    project,
    proxy,
    redis,
  }) => {
    project.write({ 'jobs.js': appModule(threads, workers) });
    const [Odd, Count] = ['Odd', 'Count'].map((name) => app.worker({ name, keepResult: true }));
    let reports = 0;
    proxy.on('request', ({ name, args }) => name === 'turn' && args[1].includes('progress') && reports++);
    const [odd, count] = [await Odd.performAsync(), await Count.performAsync()];
    await project.serve(['-r', 'jobs.js'], { REDIS_URL: proxy.url });

    await expect(Odd.result(odd)).rejects.toThrow(/succeeded, but .* result.at is an instance of Date/);
    await expect.poll(() => Count.status(count)).toMatchObject({ state: 'running', progress: 100_000 });
    project.write({ go: '' });
    expect(await Count.result(count)).toEqual({ total: 100_000 });
    expect(await Count.status(count)).toMatchObject({ progress: 'all' });
    expect(reports).toBeLessThan(200);
    expect(await redis.mget('stat:processed', 'stat:failed')).toEqual(['2', null]);
  });
});

describe('waiting', () => {
  test("shares the server's subscription, and only a waiter is told", async ({ app, redis }) => {
    const Echo = app.worker(echo);
    const [listener, channels] = [redis.duplicate(), []];
    await listener.on('pmessage', (_pattern, channel) => channels.push(channel)).psubscribe('*');
    await Echo.performBulk(range(50).map((n) => [n]));
    const jid = await Echo.performAsync('awaited');
    const results = [Echo.result(jid), Echo.result(jid)];
    await expect.poll(() => waitersOf(redis, jid)).toHaveLength(1);
    await app.start();

    expect(await Promise.all(results)).toEqual(['awaited', 'awaited']);
    await expect.poll(() => channels).toEqual([expect.stringMatching(/^yardmaster:notices:\w+$/)]);
    listener.disconnect();
    await expect
      .poll(async () => (await redis.client('LIST', 'TYPE', 'pubsub')).match(/ sub=\d+/g))
      .toEqual([' sub=2']);
  });

  test('survives an outage during which the job ends', async ({ app, newApp, proxy, redis }) => {
    app.worker(echo);
    const Echo = newApp({ redis: proxy.url }).worker(echo);
    const jid = await Echo.performAsync('missed');
    const result = Echo.result(jid);
    await expect.poll(() => waitersOf(redis, jid)).toHaveLength(1);
    proxy.partition();
    await app.start();
    await expect.poll(() => redis.get('stat:processed')).toBe('1');
    proxy.restore();
    expect(await result).toBe('missed');
  });

  test('works for a Redis user who may not subscribe', async ({ app, redis }) => {
    await redis.acl('SETUSER', 'default', 'resetchannels');
    const Fail = app.worker({
      name: 'Fail',
      keepResult: true,
      perform: () => Promise.reject(new Fatal('no')),
    });
    const result = Fail.result(await Fail.performAsync()).catch((error) => error.name);
    await app.start();
    expect(await result).toBe('Fatal');
  });

  test('keeps a script alive until the result comes, and no longer', async ({ app, project, redis }) => {
    const script = `
      import { Yardmaster } from 'yardmaster';
      const Echo = new Yardmaster().worker({ name: 'Echo', keepResult: true });
      console.log(await Echo.result(await Echo.performAsync('hello'), { timeout: '1h' }));
      console.log(process.getActiveResourcesInfo().filter((kind) => kind !== 'PipeWrap'));`;
    project.write({ 'script.js': script });
    const child = project.node(['script.js']);
    await expect.poll(() => redis.pubsub('CHANNELS')).toHaveLength(1);
    app.worker(echo);
    await app.start();
    expect(await child.exited).toMatchObject({ code: 0, stdout: 'hello\n[]\n' });
  });
});

describe('a record', () => {
  const keyOf = (jid) => `yardmaster:result:${jid}`;

  test('outlasts eviction, and is gone at its time with no server', async ({ app, redis }) => {
    const Echo = app.worker(echo);
    const [done, brief] = [
      await Echo.performAsync(1),
      await Echo.set({ keepResult: '300ms' }).performAsync(),
    ];
    const [waiting, server] = [await Echo.performIn('1h'), await app.start()];
    await expect.poll(() => redis.get('stat:processed')).toBe('2');
    await server.stop();
    await redis.multi().hset(keyOf('old'), 'state', 'done', 'result', '7').expire(keyOf('old'), 60).exec();
    await Echo.status('old');
    await fillOnce(redis);
    await redisTimePasses(redis, 300);

    const states = await Promise.all([done, 'old', waiting, brief].map((jid) => Echo.status(jid)));
    expect(states.map(({ state }) => state)).toEqual(['done', 'done', 'scheduled', 'unknown']);
  });

  test('stays for as long as its job may be waiting, and no longer', async ({ app, redis }) => {
    const jid = await app.worker(echo).set({ queue: 'unserved' }).performAsync();
    const makeDue = () => redis.zadd('yardmaster:expiries', 1, keyOf(jid));
    await makeDue();
    await app.start({ queues: ['default'] });
    await expect.poll(() => expiryOf(redis, keyOf(jid))).toSatisfy((at) => at > Date.now() && at < Infinity);
    await redis.del('queue:unserved');
    await makeDue();
    await expect.poll(() => redis.exists(keyOf(jid))).toBe(0);
  });

  test("is not made for another client's job that is held and then deleted", async ({ app, redis }) => {
    app.worker(echo);
    await app.admin.hold({ selector: 'worker_name=Echo' });
    await redis.lpush('queue:default', rubyJob('Echo', 'ruby'));
    await app.start();
    await expect.poll(() => redis.hget('yardmaster:gated', 'default')).toBe('1');
    await app.admin.delete('ruby');
    expect(await redis.exists(keyOf('ruby'))).toBe(0);
  });

  test('that Redis refuses is reported, stops no job, and is written later', async ({ app, logs, redis }) => {
    const Echo = app.worker(echo);
    const [broken, sound] = await Echo.performBulk([['late'], ['prompt']]);
    await redis.set(keyOf(broken), 'of the wrong type');
    await app.start();
    expect(await Echo.result(sound)).toBe('prompt');
    await expect.poll(() => said(logs, /WRONGTYPE/)).not.toEqual([]);
    await redis.del(keyOf(broken));

    await expect.poll(() => Echo.status(broken)).toEqual({ state: 'done', attempt: 1, result: 'late' });
    await app.close();
    expect(await leftovers(redis)).toEqual([]);
  });

  test('is not left running by a start that Redis gets only after it has lost the job', async ({
    app,
    newApp,
    proxy,
    redis,
    redisServer,
  }) => {
    const serving = newApp({ redis: proxy.url });
    serving.worker({
      ...echo,
      perform() {
        proxy.partition();
        throw new Error('no');
      },
    });
    await serving.start();
    await redis.save();
    const Echo = app.worker(echo);
    const failed = new Promise((resolve) => serving.on('error', resolve));
    const jid = await Echo.performAsync();
    await failed;
    await redisServer.stop('SIGKILL');
    await redisServer.start();
    proxy.restore();
    await expect.poll(() => redis.get('stat:failed')).toBe('1');
    expect(await Echo.status(jid)).toMatchObject({ state: 'unknown' });
  });
});
