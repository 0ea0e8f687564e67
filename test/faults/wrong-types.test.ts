import { expect } from 'vitest';
import { Fatal } from 'yardmaster';
import { latch } from '../support/fixtures.js';
import { leftovers } from '../support/leftovers.js';
import { range, saying, test } from './fleet.js';

const doomed = { name: 'Doomed', perform: () => Promise.reject(new Fatal('for good')) };

test('a job that cannot be moved waits alone, and moves once when the key has gone', async ({
  app,
  logs,
  redis,
}) => {
  const [done, deaths] = [[], []];
  const Doomed = app.worker(doomed);
  const Mail = app.worker({ name: 'Mail', perform: (_job, id) => done.push(id) });
  app.on('death', (job) => deaths.push(job.jid));
  await redis.set('dead', 'theirs');
  const [{ jid }] = await app.enqueue([Doomed.job(), Mail.job(0)]);
  await app.start();
  await expect.poll(() => redis.get('stat:processed')).toBe('2');

  await Mail.performAsync(1);
  await expect.poll(() => redis.get('stat:processed')).toBe('3');
  expect(saying(logs, /"dead".*WRONGTYPE/)).not.toEqual([]);
  expect(deaths).toEqual([]);
  await redis.del('dead');

  await expect.poll(() => deaths).toEqual([jid]);
  await app.close();
  expect(done).toEqual([0, 1]);
  expect(await redis.inSet('dead')).toMatchObject([{ jid }]);
  expect(await redis.mget('stat:processed', 'stat:failed')).toEqual(['3', '1']);
  expect(await leftovers(redis)).toEqual([]);
});

test('a server that stops returns the job that it could not move, with its checkpoint, and no neighbour', async ({
  app,
  redis,
}) => {
  const [failed, done] = [latch(), []];
  const Doomed = app.worker({
    name: 'Doomed',
    async perform(job) {
      await job.checkpoint(7);
      failed.open();
      throw new Fatal('for good');
    },
  });
  const Mail = app.worker({ name: 'Mail', perform: (_job, id) => failed.then(() => done.push(id)) });
  await redis.set('dead', 'theirs');
  await app.enqueue([Mail.job(0), Doomed.job(), Mail.job(1)]);
  const server = await app.start({ concurrency: 5 });
  await expect.poll(() => done).toHaveLength(2);

  await server.stop();

  expect(await redis.queued('default')).toMatchObject([{ class: 'Doomed', cursor: 7 }]);
});

test('a move that was refused is still made if the reply that says so is lost', async ({
  newApp,
  proxy,
  redis,
}) => {
  const app = newApp({ redis: proxy.url });
  let wasCut = false;
  proxy.on('reply', ({ name, reply, wire }) => {
    if (wasCut || name !== 'turn' || !/WRONGTYPE/.test(String(reply))) return;
    wasCut = true;
    wire.cut();
  });
  await redis.set('dead', 'theirs');
  await app.worker(doomed).performAsync();
  await app.start();
  await expect.poll(() => wasCut).toBe(true);
  await redis.del('dead');

  await expect.poll(() => redis.zcard('dead')).toBe(1);
  await app.close();
  expect(await redis.mget('stat:processed', 'stat:failed')).toEqual(['1', '1']);
  expect(await leftovers(redis)).toEqual([]);
});

test('a capsule with too many jobs that it cannot move takes no more until it can', async ({
  app,
  logs,
  redis,
}) => {
  await redis.set('dead', 'theirs');
  await app.worker(doomed).performBulk(range(4000).map((id) => [id]));
  await app.start({ concurrency: 20 });

  await expect.poll(() => saying(logs, /Taking no more jobs/)).not.toEqual([]);
  expect(await redis.llen('queue:default')).toBeGreaterThan(0);
  await redis.del('dead');

  await expect.poll(() => redis.zcard('dead')).toBe(4000);
});

test.for([
  ['retry', 'schedule'],
  ['schedule', 'retry'],
])('a broken %s set keeps back no job of the %s set', async ([broken, sound], { app, logs, redis }) => {
  const done = [];
  app.worker({ name: 'Mail', perform: (job) => done.push(job.jid) });
  await redis.set(broken, 'theirs');
  await redis.zadd(sound, 1, JSON.stringify({ class: 'Mail', jid: 'due', queue: 'default', args: [] }));
  await app.start();

  await expect.poll(() => done).toEqual(['due']);
  expect(saying(logs, new RegExp(`"${broken}".*WRONGTYPE`))).not.toEqual([]);
});

test('a queue that could not be listed is reported, and listed when the key has gone', async ({
  app,
  logs,
  redis,
}) => {
  await redis.set('queues', 'theirs');
  const jid = await app.worker({ name: 'Mail', queue: 'unserved' }).performAsync();
  await app.start({ queues: ['default'], lease: '1s' });
  await expect.poll(() => saying(logs, /"queues".*WRONGTYPE/)).not.toEqual([]);
  await redis.del('queues');

  await expect.poll(async () => (await app.admin.jobs({})).jobs).toMatchObject([{ jid }]);
  await app.close();
  expect(await leftovers(redis)).toEqual(['queue:unserved']);
});

test.for(['queues', 'schedule', 'retry', 'dead', 'processes', 'queue:default', 'yardmaster:leases'])(
  'the doctor names %s when it has the wrong type',
  async (key, { newApp, redis }) => {
    const app = newApp({ prefix: 'shop:' });
    app.worker({ name: 'Mail' });
    await redis.set(`shop:${key}`, 'theirs');

    const { findings } = await app.admin.doctor();

    expect(findings.filter(({ check }) => check === 'keys')).toMatchObject([
      {
        level: 'problem',
        message: expect.stringContaining(`"shop:${key}" is a string`),
        fix: expect.stringContaining('RENAME'),
      },
    ]);
  },
);
