import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, createServer as listen } from 'node:net';
import { describe, expect, onTestFinished } from 'vitest';
import { monitoring } from 'yardmaster/monitoring';
import { test } from './support/cli.js';
import { appModule, forever, PLACES, said } from './support/control.js';
import { latch } from './support/fixtures.js';

const block = (ms) => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
const tuples = (length) => Array.from({ length }, (_, n) => [n]);

describe('a job that runs on after its timeout', () => {
  async function hang(app, options = {}) {
    const started = [];
    const Call = app.worker({
      name: 'Call',
      concurrency: { limit: 1 },
      perform: (_job, name) => started.push(name) === 1 && forever(),
      ...options,
    });
    const jid = await Call.set({ timeout: '20ms' }).performAsync('hung');
    await Call.performAsync('next');
    await app.start({ lease: '1s' });
    await expect
      .poll(async () => (await app.admin.processes())[0])
      .toMatchObject({ busy: 0, overrunning: 1 });
    return { jid, started };
  }

  test('is shown to operators, and gives up its permit after ten seconds', async ({ app, logs, project }) => {
    const { jid, started } = await hang(app);
    expect((await app.admin.processes())[0].jobs).toMatchObject([{ jid, isOverrunning: true }]);
    expect(started).toEqual(['hung']);
    expect((await project.yardmaster(['processes']).exited).stdout).toMatch(new RegExp(`aborted.*${jid}`));

    await expect.poll(() => started).toEqual(['hung', 'next']);
    expect(said(logs, /Still running after its abort/)).toMatchObject([{ jid }]);
  });

  test.for([
    ['deleted', 0, (admin, jid) => admin.delete(jid)],
    ['cancelled', 5, (admin, jid) => admin.cancel(jid)],
    ['cancelled, though nothing of it is stored', false, (admin, jid) => admin.cancel(jid)],
  ])('gives up its permit once it is %s', async ([, retry, act], { app }) => {
    const { jid, started } = await hang(app, { retry });
    await act(app.admin, jid);
    // Before the ten seconds are over.
    await expect.poll(() => started, { timeout: 7000 }).toEqual(['hung', 'next']);
  });
});

test('a server with twice as many of them as slots takes no more and is not live, until some end', async ({
  app,
  redis,
}) => {
  const [started, answer] = [[], latch()];
  const Call = app.worker({
    name: 'Call',
    timeout: '10ms',
    retry: 0,
    perform: (_job, n) => started.push(n) && answer,
  });
  await Call.performBulk(tuples(20));
  const http = createServer(monitoring(app)).listen(0, '127.0.0.1');
  onTestFinished(() => void http.close());
  await app.start({ concurrency: 2 });
  const live = async () => (await fetch(`http://127.0.0.1:${http.address().port}/live`)).status;

  await expect.poll(live).toBe(503);
  await expect.poll(() => redis.zcard('dead')).toBeGreaterThanOrEqual(4);
  expect(started.length).toBeLessThanOrEqual(5);
  answer.open();
  await expect.poll(() => started).toHaveLength(20);
  expect(await live()).toBe(200);
});

test('the command then stops with 1, and no job counts a crash', async ({ app, project, redis }) => {
  project.write({
    'jobs.js': appModule(false, `app.worker({ name: 'Hang', timeout: '10ms', perform: () => sleep(1e6) });`),
  });
  await app.worker({ name: 'Hang' }).performBulk(tuples(5));

  const { code, stdout } = await project.yardmaster(['run', '-r', 'jobs.js']).exited;

  expect([code, stdout]).toEqual([1, expect.stringContaining('Taking no more jobs')]);
  expect((await redis.queued('default')).map(({ crashes }) => crashes)).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test('hung jobs give up their slots when their server loses its lease', async ({ app, redis }) => {
  const started = [];
  const Call = app.worker({
    name: 'Call',
    timeout: '1h',
    perform: (_job, n) => started.push(n) <= 2 && forever(),
  });
  await Call.performBulk(tuples(2));
  const { identity } = await app.start({ concurrency: 2, lease: '1s' });
  await expect.poll(() => started).toHaveLength(2);

  await redis.hdel(`yardmaster:process:${identity}`, 'lease');

  await expect.poll(() => redis.get('stat:processed')).toBe('2');
});

test('a job that returns before its signal has aborted has succeeded', async ({ app, redis }) => {
  await app.worker({ name: 'Blocks', timeout: '10ms', perform: () => block(60) }).performAsync();
  await app.start();
  await expect.poll(() => redis.mget('stat:processed', 'stat:failed')).toEqual(['1', null]);
});

test('a job gets the answer that came while a neighbour blocked the loop', async ({ app, redis }) => {
  const [echo, asked] = [listen((socket) => socket.pipe(socket)).listen(0, '127.0.0.1'), latch()];
  onTestFinished(() => void echo.close());
  await once(echo, 'listening');
  const Ask = app.worker({
    name: 'Ask',
    timeout: '1s',
    async perform() {
      const socket = connect(echo.address().port, '127.0.0.1').end('ping');
      asked.open();
      await once(socket, 'data');
    },
  });
  await Ask.performAsync();
  await app.start();

  await asked;
  block(2000);

  await expect.poll(() => redis.mget('stat:processed', 'stat:failed')).toEqual(['1', null]);
});

test('a quick job outlasts several blocks that are each longer than its timeout', async ({ app, redis }) => {
  const [started, blocks] = [latch(), latch()];
  const Quick = app.worker({
    name: 'Quick',
    timeout: '500ms',
    perform: () => Promise.all([started.open(), blocks]),
  });
  await Quick.performAsync();
  await app.start();

  await started;
  for (let count = 0; count < 3; count++) {
    block(600);
    await redis.ping();
    await redis.ping();
  }
  blocks.open();

  await expect.poll(() => redis.mget('stat:processed', 'stat:failed')).toEqual(['1', null]);
});

describe.for(PLACES)('a hook that hangs $where', ({ threads }) => {
  const hooked = (options) =>
    appModule(
      threads,
      `const hang = () => { console.log('hanging'); return sleep(1e6); };
       app.worker({ name: 'Fails', retryIn: hang, retriesExhausted: hang, perform() { throw new Error('its own'); }, ${options} });`,
    );

  test.for([
    [1, 'retry'],
    [0, 'dead'],
  ])('is bounded by the timeout, with retry: %s', async ([retry, set], { app, project, redis }) => {
    project.write({ 'jobs.js': hooked(`timeout: '500ms'`) });
    await app.push({ worker: 'Fails', retry });
    await app.push({ worker: 'Ping' });

    await (await project.serve(['-r', 'jobs.js'])).prints(/pong/);

    await expect.poll(() => redis.inSet(set)).toMatchObject([{ error_message: 'its own' }]);
  });

  test('is ended by a cancel, and its job with it', async ({ app, project, redis }) => {
    project.write({ 'jobs.js': hooked('') });
    const jid = await app.push({ worker: 'Fails' });
    await app.push({ worker: 'Ping' });
    const server = await (await project.serve(['-r', 'jobs.js'])).prints(/hanging/);

    await app.admin.cancel(jid);

    await server.prints(/pong/);
    expect(await redis.exists('retry', 'dead')).toBe(0);
  });
});
