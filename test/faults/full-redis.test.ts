// A Redis that is full still takes outcomes, and must not grow by what jobs return or save.
import { expect } from 'vitest';
import { latch, test } from '../support/fixtures.js';
import { range } from '../support/gates.js';

const LARGE = 'x'.repeat(10_000);
const fill = (redis) => redis.config('SET', 'maxmemory', 1);
const makeRoom = (redis) => redis.config('SET', 'maxmemory', 0);
const each = (count) => range(count).map((id) => [id]);

/** Resolves once the server has found Redis full. */
async function untilRefused(redis) {
  await expect.poll(() => redis.info('errorstats')).toContain('errorstat_OOM');
}

test('large results and progress are not stored, and result() says why', async ({ app, redis }) => {
  let runs = 0;
  const Export = app.worker({
    name: 'Export',
    keepResult: true,
    perform(job, id) {
      runs++;
      job.progress(LARGE);
      return id === 'small' ? id : LARGE;
    },
  });
  const jids = await Export.performBulk(each(1000));
  const small = await Export.performAsync('small');
  await fill(redis);
  await app.start({ concurrency: 5 });

  expect(await Export.result(small)).toBe('small');
  const statuses = await Promise.all(jids.map((jid) => Export.status(jid)));
  expect(statuses.filter(({ result, progress }) => result || progress).length).toBeLessThan(200);
  expect(statuses.filter(({ state }) => state === 'done')).toHaveLength(runs - 1);
  expect(runs).toBe(1001);
  await expect(Export.result(jids.at(-1))).rejects.toMatchObject({
    code: 'INVALID_RESULT',
    message: expect.stringContaining('Redis was full'),
  });

  await makeRoom(redis);
  await expect.poll(async () => (await Export.status(await ended(Export))).result).toBe(LARGE);
});

async function ended(worker) {
  const jid = await worker.performAsync();
  await worker.result(jid).catch(() => {});
  return jid;
}

test('a process that is waiting gets a result that cannot be stored', async ({ app, redis }) => {
  const [result, full, go] = [LARGE.repeat(10), latch(), latch()];
  const Export = app.worker({
    name: 'Export',
    keepResult: true,
    async perform(job) {
      await full;
      job.progress(LARGE);
      await go;
      return result;
    },
  });
  const jid = await Export.performAsync();
  const waiting = Export.result(jid);
  await app.start();
  await expect.poll(() => redis.pubsub('CHANNELS', 'yardmaster:notices:*')).toHaveLength(1);
  await fill(redis);
  full.open();
  await untilRefused(redis);
  await app.admin.totals();
  go.open();

  expect(await waiting).toBe(result);
  expect(await Export.status(jid)).toMatchObject({ state: 'done', error: { code: 'INVALID_RESULT' } });
  expect(await redis.hexists(`yardmaster:result:${jid}`, 'result')).toBe(0);
});

test('a large checkpoint is refused, and the one before it stands', async ({ app, redis }) => {
  const Import = app.worker({
    name: 'Import',
    retryIn: () => '1h',
    async perform(job) {
      await job.checkpoint('small');
      await job.checkpoint(LARGE);
      throw new Error('saved');
    },
  });
  await Import.performBulk(each(200));
  await fill(redis);
  await app.start({ concurrency: 5 });
  await expect.poll(() => redis.zcard('retry')).toBe(200);

  const jobs = await redis.inSet('retry');
  expect(jobs.filter(({ cursor }) => cursor === LARGE).length).toBeLessThan(20);
  for (const { cursor, error_message } of jobs)
    expect(error_message).toMatch(cursor === LARGE ? 'saved' : 'Redis is full');
  expect(new Set(jobs.map(({ cursor }) => cursor)).add(LARGE)).toEqual(new Set(['small', LARGE]));
});

test('a checkpoint that is no larger than the one before is saved', async ({ app, redis }) => {
  const Import = app.worker({
    name: 'Import',
    retryIn: () => '1h',
    async perform(job) {
      await job.checkpoint(LARGE);
      await fill(redis);
      let size = LARGE.length;
      await expect
        .poll(() => job.checkpoint('y'.repeat(++size)).catch(({ code }) => code))
        .toBe('REDIS_REFUSED');
      await job.checkpoint('z'.repeat(LARGE.length));
      throw new Error('saved');
    },
  });
  await Import.performAsync();
  await app.start();

  await expect.poll(() => redis.inSet('retry')).toMatchObject([{ cursor: 'z'.repeat(LARGE.length) }]);
});
