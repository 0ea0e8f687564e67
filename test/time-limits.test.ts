import { describe, expect } from 'vitest';
import { RetryLater } from 'yardmaster';
import { test } from './support/cli.js';
import { appModule, forever, redisTimePasses, rubyJob, said, untilAborted } from './support/control.js';
import { latch } from './support/fixtures.js';
import { leftovers } from './support/leftovers.js';

describe('timeout', () => {
  test.for([
    ['rejects', (job) => untilAborted(job).catch(() => Promise.reject(new Error('its own error')))],
    ['resolves', (job) => untilAborted(job).catch(() => {})],
    ['hangs', forever],
  ])('fails the attempt of a job that then %s, and frees its slot', async ([, perform], { app, redis }) => {
    const [errors, next] = [[], latch()];
    app.on('error', (error, { job }) => errors.push([error.code, job.signal.reason === error]));
    await app.worker({ name: 'Slow', timeout: '30ms', perform }).performAsync();
    await app.worker({ name: 'Next', perform: () => next.open() }).performAsync();
    await app.start({ concurrency: 1 });

    await next;
    await expect
      .poll(() => redis.inSet('retry'))
      .toMatchObject([
        { retry_count: 0, error_message: expect.stringMatching(/^Slow timed out after 30ms/) },
      ]);
    expect(errors).toEqual([['TIMEOUT', true]]);
  });

  test('a job that ignores it keeps its permit until it settles, and then harms no other', async ({
    app,
    redis,
  }) => {
    const [events, settle, finish] = [[], latch(), latch()];
    const Call = app.worker({
      name: 'Call',
      retry: 0,
      concurrency: { limit: 1 },
      perform: (_job, name) => events.push(name) === 1 && settle,
    });
    const Other = app.worker({ name: 'Other', perform: () => events.push('other') && finish });
    await Call.set({ timeout: '20ms' }).performAsync('first');
    await Call.performAsync('second');
    await app.start({ concurrency: 1 });
    await expect.poll(() => redis.hvals('yardmaster:waiting')).toEqual(['1']);
    await Other.performAsync();
    await expect.poll(() => events).toEqual(['first', 'other']);

    settle.open();
    await expect.poll(() => redis.keys('yardmaster:permits:*')).toEqual([]);
    finish.open();
    await expect.poll(() => redis.mget('stat:processed', 'stat:failed')).toEqual(['3', '1']);
    await app.close();
    expect(await leftovers(redis)).toEqual([]);
  });

  test("set() overrides the worker's, and a job that is in time is left alone", async ({ app, redis }) => {
    const Wait = app.worker({ name: 'Wait', timeout: '1ms', perform: () => redisTimePasses(redis, 20) });
    await Wait.set({ timeout: '1m' }).set({ expiresIn: '1h' }).performAsync();
    await app.start();
    await expect.poll(() => redis.mget('stat:processed', 'stat:failed')).toEqual(['1', null]);
  });

  test('kills a busy loop in a thread, and retryIn sees the timeout', async ({ app, project, redis }) => {
    const spin = `app.worker({ name: 'Spin', timeout: '50ms', perform() { for (;;); },
      retryIn: (_attempt, error) => { console.log('retryIn', error.code); } });`;
    project.write({ 'jobs.js': appModule(true, spin) });
    await app.push({ worker: 'Spin' });
    await app.push({ worker: 'Ping', timeout: '200ms' });

    const server = await project.serve(['-r', 'jobs.js']);
    await server.prints(/retryIn TIMEOUT[\s\S]*pong/);
    await expect.poll(() => redis.mget('stat:processed', 'stat:failed')).toEqual(['2', '1']);
    expect(await server.kill('SIGTERM')).toMatchObject({ code: 0, stderr: '' });
  });

  test('a bare number is refused', ({ app }) => {
    expect(() => app.worker({ name: 'A', timeout: 30 })).toThrow(/timeout needs a unit/);
    expect(() => app.worker({ name: 'B' }).set({ expiresIn: 30 })).toThrow(/expiresIn needs a unit/);
  });
});

describe('expiresIn', () => {
  const expired = (logs) => said(logs, /^Expired/).map(({ jid }) => jid);

  test('discards, counts and logs a late job from any client, and frees its lock', async ({
    app,
    redis,
    logs,
  }) => {
    const ran = [];
    const perform = (_job, name) => ran.push(name);
    const Code = app.worker({ name: 'Code', expiresIn: '1m', deduplicate: true, perform });
    const late = await Code.set({ expiresIn: '10ms' }).performAsync('late');
    await redis.lpush('queue:default', rubyJob('Code', 'ruby', { enqueued_at: Date.now() - 61_000 }));
    await Code.performAsync('in time');
    await redisTimePasses(redis, 20);
    await app.start();

    await expect.poll(() => ran).toEqual(['in time']);
    expect(expired(logs)).toEqual([late, 'ruby']);
    await expect.poll(async () => (await app.admin.stats()).totals.expired).toBe(2);
    await app.close();
    expect(await redis.mget('stat:processed', 'stat:failed')).toEqual(['1', null]);
    expect(await leftovers(redis)).toEqual([]);
  });

  test('counts from when a scheduled job was due, even if no server ran then', async ({
    app,
    redis,
    logs,
  }) => {
    const ran = [];
    app.worker({ name: 'Code', expiresIn: '1m', perform: (job) => ran.push(job.jid) });
    const [now, madeLongAgo] = [Date.now() / 1000, { created_at: 1e9, enqueued_at: undefined }];
    await redis.zadd('schedule', now - 61, rubyJob('Code', 'overdue', madeLongAgo));
    await redis.zadd('schedule', now - 1, rubyJob('Code', 'due', madeLongAgo));
    await app.start();

    await expect.poll(() => [expired(logs), ran]).toEqual([['overdue'], ['due']]);
  });

  test('counts the wait at a gate', async ({ app, redis, logs }) => {
    const go = latch();
    const Call = app.worker({ name: 'Call', concurrency: { limit: 1 }, perform: () => go });
    await app.start();
    await Call.performAsync();
    const jid = await Call.set({ expiresIn: '500ms' }).performAsync();
    await expect.poll(() => redis.hvals('yardmaster:waiting')).toEqual(['1']);
    await redisTimePasses(redis, 500);
    go.open();

    await expect.poll(() => expired(logs)).toEqual([jid]);
    await app.close();
    expect(await leftovers(redis)).toEqual([]);
  });

  test.for([
    ['a failure', () => Promise.reject(new Error('no'))],
    ['RetryLater', () => Promise.reject(new RetryLater('10ms'))],
    ['a shutdown', untilAborted],
  ])('spares a job that has started, after %s', async ([, firstRun], { app, redis }) => {
    let runs = 0;
    const perform = (job) => ++runs === 1 && server.quiet().then(() => firstRun(job));
    const Code = app.worker({ name: 'Code', expiresIn: '500ms', retryIn: () => '10ms', perform });
    const server = await app.start();
    await Code.performAsync();
    await expect.poll(() => runs).toBe(1);
    await server.stop();
    await redisTimePasses(redis, 500);

    await app.start();
    await expect.poll(() => runs).toBe(2);
  });
});
