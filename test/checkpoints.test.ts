import { describe, expect } from 'vitest';
import { RetryLater } from 'yardmaster';
import { test } from './faults/fleet.js';
import { appModule, PLACES, said, untilAborted } from './support/control.js';
import { latch } from './support/fixtures.js';
import { leftovers } from './support/leftovers.js';

const isCheckpoint = ({ name, args }) => name === 'turn' && args[1].includes('cursor');

test('a job resumes from its newest cursor after a failure, RetryLater or a timeout', async ({
  app,
  redis,
}) => {
  const cursors = [];
  const endings = [
    () => Promise.reject(new Error('no')),
    () => Promise.reject(new RetryLater('1ms')),
    untilAborted,
  ];
  const Import = app.worker({
    name: 'Import',
    timeout: '500ms',
    retryIn: () => '1ms',
    async perform(job) {
      const run = cursors.push(job.cursor);
      await job.checkpoint({ run, page: 1 });
      await job.checkpoint({ run, page: 2 });
      expect(job.cursor).toEqual({ run, page: 2 });
      await endings[run - 1]?.(job);
    },
  });
  await Import.performAsync();
  await app.start();

  await expect.poll(() => redis.mget('stat:processed', 'stat:failed')).toEqual(['4', '2']);
  expect(cursors).toEqual([undefined, ...[1, 2, 3].map((run) => ({ run, page: 2 }))]);
  const [process] = await redis.keys('yardmaster:process:*');
  expect((await redis.hkeys(process)).sort()).toEqual(['lease', 'profile', 'turn:default']);
  await app.close();
  expect(await leftovers(redis)).toEqual([]);
});

describe.for(PLACES)('$where', ({ threads }) => {
  const walker = `app.worker({ name: 'Walk', async perform(job) {
    job.log.info('from', { cursor: job.cursor });
    try {
      await job.checkpoint((job.cursor ?? 0) + 1);
      job.log.info('saved');
      while (!existsSync('go')) await sleep(5);
      await job.checkpoint(job.cursor + 1);
      job.log.info('after');
    } finally {
      job.log.info('cleaned up');
    }
  } });`;
  const ARGS = '"args":[1.0,9007199254740993]';

  test('at shutdown, a checkpoint hands the job back to the head of its queue', async ({
    project,
    redis,
  }) => {
    project.write({ 'jobs.js': appModule(threads, walker) });
    await redis.lpush(
      'queue:default',
      `{"class":"Walk","jid":"a",${ARGS}}`,
      '{"class":"Ping","jid":"b","args":[]}',
    );
    const server = await project.yardmaster(['run', '-r', 'jobs.js', '-t', '600']).prints(/saved/);

    server.process.kill('SIGTERM');
    await server.prints(/Quiet/);
    project.write({ go: '' });

    expect(await server.exited).toMatchObject({ code: 0, stderr: '' });
    expect(said(server.logs, /after|cleaned up|Failed/)).toMatchObject([{ msg: 'cleaned up' }]);
    expect(await redis.lindex('queue:default', -1)).toBe(`{"class":"Walk","jid":"a",${ARGS},"cursor":2}`);
    expect(await leftovers(redis)).toEqual(['queue:default']);
  });

  test('a job resumes from its cursor after a crash', async ({ app, project }) => {
    project.write({ 'jobs.js': appModule(threads, walker, "lease: '2s'") });
    await app.push({ worker: 'Walk' });
    await (await project.yardmaster(['run', '-r', 'jobs.js']).prints(/saved/)).kill('SIGKILL');

    const next = await project.yardmaster(['run', '-r', 'jobs.js']).prints(/saved/);
    expect(said(next.logs, /^from/)).toMatchObject([{ cursor: 1 }]);
  });
});

test('a job that outlasts the shutdown keeps the cursor that it saves when aborted', async ({
  app,
  redis,
}) => {
  const started = latch();
  const perform = (job) => started.open() ?? untilAborted(job).catch(() => job.checkpoint('last words'));
  await app.worker({ name: 'Long', perform }).performAsync();
  await app.start();
  await started;
  await app.close();

  expect(await redis.queued('default')).toMatchObject([{ cursor: 'last words' }]);
});

test('a checkpoint survives a lost reply, and does not send a large job again', async ({ newApp, proxy }) => {
  const [app, done, sizes] = [newApp({ redis: proxy.url }), latch(), []];
  const Import = app.worker({
    name: 'Import',
    async perform(job) {
      for (let page = 1; page <= 20; page++) await job.checkpoint(page);
      done.open(job.cursor);
    },
  });
  await Import.performAsync('x'.repeat(1_000_000));
  proxy.on('request', (call) => isCheckpoint(call) && sizes.push(call.args.join().length));
  const lost = proxy.next('reply', isCheckpoint, ({ wire }) => wire.cut());
  await app.start();

  await lost;
  expect(await done).toBe(20);
  expect(Math.max(...sizes)).toBeLessThan(2000);
});

test('the late checkpoint of a process that was taken for dead changes nothing', async ({
  newApp,
  proxy,
  redis,
}) => {
  const [cutOff, other] = [newApp({ redis: proxy.url, lease: '2s' }), newApp({ lease: '2s' })];
  const [saved, resumed, outcome] = [latch(), latch(), latch()];
  async function perform(job) {
    saved.open(await job.checkpoint('early'));
    await resumed;
    outcome.open(await job.checkpoint('late').catch((error) => error.code));
  }
  await cutOff.worker({ name: 'Import', perform }).performAsync();
  other.worker({ name: 'Import', perform: (job) => resumed.open(job.cursor) ?? untilAborted(job) });
  await cutOff.start();
  await saved;
  proxy.partition();
  await other.start();
  expect(await resumed).toBe('early');
  proxy.restore();

  expect(await outcome).toBe('LEASE_LOST');
  await cutOff.close();
  await other.close();
  expect(await redis.queued('default')).toMatchObject([{ cursor: 'early' }]);
});

test('a job goes on past a checkpoint when Redis was emptied, as it is the only copy', async ({
  app,
  redis,
}) => {
  const done = latch();
  async function perform(job) {
    await redis.flushall();
    done.open(await job.checkpoint(1).then(() => 'went on', String));
  }
  await app.worker({ name: 'Import', perform }).performAsync();
  await app.start();
  expect(await done).toBe('went on');
});

test('a cursor that is not JSON is refused, and so is one after the run', async ({ app, redis }) => {
  const started = latch();
  await app.worker({ name: 'Import', perform: (job) => started.open(job) }).performAsync();
  await app.start();
  const job = await started;
  await expect.poll(() => redis.get('stat:processed')).toBe('1');

  expect(() => job.checkpoint({ at: new Date() })).toThrow(/Import: cursor.at is an instance of Date/);
  expect(() => job.checkpoint('é'.repeat(600_000))).toThrow(/cursor is larger than 1048576 bytes/);
  await expect(job.checkpoint(1)).rejects.toMatchObject({ code: 'NOT_RUNNING' });
});
