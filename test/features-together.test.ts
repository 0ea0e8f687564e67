import { expect } from 'vitest';
import { latch, test } from './support/fixtures.js';

test.for(['executing', 'executed'])(
  'a cancelled batch can be made again at once, though its jobs are deduplicated until %s',
  async (until, { app }) => {
    const [ran, done] = [[], latch()];
    const Part = app.worker({ name: 'Part', deduplicate: { until }, perform: (_job, n) => ran.push(n) });
    const Done = app.worker({ name: 'Done', perform: (job) => done.open(job.batch.succeeded) });
    const start = () => app.batch({ jobs: [Part.job(1), Part.job(2)], onSuccess: Done.job() });
    await app.admin.cancelBatch((await start()).id);
    await start();
    await app.start();

    expect(await done).toBe(2);
    expect(ran.sort()).toEqual([1, 2]);
  },
);

test.for([
  { until: 'executing', ofWorker: { expiresIn: '1ms' }, ofJob: {} },
  { until: 'executed', ofWorker: {}, ofJob: { expiresIn: '1ms' } },
])(
  'an expired job swallows no twin, when deduplicated until $until',
  async ({ until, ofWorker, ofJob }, { app }) => {
    const Sync = app.worker({
      name: 'Sync',
      deduplicate: { until },
      keepResult: true,
      perform: () => 'ran',
      ...ofWorker,
    });
    const stale = await Sync.set(ofJob).performAsync();
    const enqueue = () => Sync.set({ expiresIn: '1h' }).performAsync();
    await expect.poll(enqueue).not.toBe(stale);
    const fresh = await enqueue();
    await app.start();

    expect(await Sync.result(fresh)).toBe('ran');
    await expect(Sync.result(stale)).rejects.toMatchObject({ code: 'EXPIRED' });
  },
);

test('a job that started in time turns twins away after its expiresIn too', async ({ app, redis }) => {
  const [started, end] = [latch(), latch()];
  const perform = () => {
    started.open();
    return end;
  };
  const Sync = app.worker({ name: 'Sync', deduplicate: { until: 'executed' }, expiresIn: '1s', perform });
  await app.start();
  const jid = await Sync.performAsync();
  await started;
  const [startedAt] = await redis.time();
  await expect.poll(async () => (await redis.time())[0] - startedAt).toBeGreaterThan(1);

  expect(await Sync.performAsync()).toBe(jid);
  end.open();
});

test('cancelling members that are put off completes their batch at once, and only once', async ({
  app,
  redis,
}) => {
  const heard = [];
  const Fails = app.worker({
    name: 'Fails',
    retryIn: () => '1h',
    perform: () => Promise.reject(new Error('no')),
  });
  const Told = app.worker({ name: 'Told', perform: (job) => heard.push({ ...job.batch }) });
  const { id } = await app.batch({
    jobs: [Fails.job(), Fails.set({ delay: '1h' }).job()],
    onComplete: Told.job(),
  });
  await app.start();
  await expect.poll(() => redis.zcard('retry')).toBe(1);
  const members = [...(await redis.inSet('retry')), ...(await redis.inSet('schedule'))];
  for (const { jid } of members) await app.admin.cancel(jid);

  const counts = { total: 2, succeeded: 0, failed: 0, dropped: 2, pending: 0 };
  await expect.poll(() => heard).toEqual([{ id, ...counts }]);
  for (const { jid } of members) await app.admin.runNow(jid);
  await expect.poll(() => redis.exists('yardmaster:cancelled')).toBe(0);
  expect(await app.admin.batch(id)).toMatchObject(counts);
  expect(await redis.keys('yardmaster:batch-of:*')).toEqual([]);
});

test('one worker can be a member of a batch and its callback', async ({ app }) => {
  const totals = [];
  const Step = app.worker({ name: 'Step', retry: false, perform: (job) => totals.push(job.batch.total) });
  await app.batch({ jobs: [Step.job()], onComplete: Step.job() });
  await app.start();

  await expect.poll(() => totals).toEqual([undefined, 1]);
});

test('a wait for a job that a transaction holds is refused, and names the cause', async ({ app }) => {
  const Sum = app.worker({ name: 'Sum', keepResult: true });
  const waiting = app.transactional(async () => Sum.result(await Sum.performAsync()));

  await expect(waiting).rejects.toMatchObject({
    code: 'UNKNOWN_JOB',
    message: expect.stringContaining('app.transactional()'),
  });
});
