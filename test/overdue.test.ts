import { expect } from 'vitest';
import { test } from './support/cli.js';
import { appModule, redisTimePasses, rubyJob } from './support/control.js';
import { range } from './support/gates.js';

const perform = () => {};
const secondsAgo = (seconds) => Date.now() / 1000 - seconds;
const queueOf = async (app, queue) => (await app.admin.stats()).queues.find(({ name }) => name === queue);

test('due jobs count for the queue that they will go to', async ({ app, newApp, project, redis }) => {
  app.worker({ name: 'Reset', aliases: ['Former'], urgency: 'high', perform });
  await (await app.start()).stop();
  await redis.zadd('schedule', secondsAgo(30), rubyJob('Former', 'a', { routed: true }), 1, 'no job');
  await redis.zadd('schedule', secondsAgo(-30), rubyJob('Reset', 'b'));
  await redis.zadd('retry', secondsAgo(20), rubyJob('Reset', 'c', { queue: 'golf' }));

  const { queues } = await newApp().admin.stats();
  expect(queues).toMatchObject([
    { name: 'alpha', enqueued: 0, overdue: 1, isEstimate: false, isLate: true, isUnserved: true },
    { name: 'golf', overdue: 1, isLate: false, timeToDrain: null },
  ]);
  const [stats, doctor] = await Promise.all(
    ['stats', 'doctor'].map((name) => project.yardmaster([name]).exited),
  );
  expect(stats.stdout).toContain('alpha has 1 job and no server.');
  expect(doctor.stdout).toContain('nobody serves: alpha (1)');
});

test('thousands are counted exactly, and beyond that an estimate never says none', async ({ app, redis }) => {
  app.worker({ name: 'Reset', urgency: 'high', perform });
  const add = (from, count) =>
    redis.zadd(
      'schedule',
      ...range(count).flatMap((n) => [
        secondsAgo(100),
        rubyJob('Any', `${from + n}`, { args: ['x'.repeat(700)] }),
      ]),
    );
  await add(0, 3000);
  await redis.zadd('schedule', secondsAgo(50), rubyJob('Reset', 'a', { queue: 'alpha' }));
  expect(await queueOf(app, 'default')).toMatchObject({ overdue: 3000, isEstimate: false });
  expect(await queueOf(app, 'alpha')).toMatchObject({ overdue: 1, isEstimate: false });

  await add(3000, 17_000);
  expect(await queueOf(app, 'default')).toMatchObject({ overdue: 20_001, isEstimate: true });
  expect(await queueOf(app, 'alpha')).toMatchObject({ overdue: null, isEstimate: true, isLate: true });
});

test('jobs at a gate count once it has opened, as many as it has room for', async ({ app, redis }) => {
  const Limited = app.worker({ name: 'Limited', rateLimit: { limit: 2, per: '1s' }, perform });
  const Held = app.worker({ name: 'Held', queue: 'golf', perform });
  const hold = await app.admin.hold({ selector: 'worker_name=Held' });
  await Promise.all([Limited, Held].map((worker) => worker.performBulk(range(50).map(() => []))));
  const server = await app.start();
  await expect.poll(() => app.admin.totals()).toMatchObject({ totals: { enqueued: 0, claimed: 0 } });
  await server.stop();
  await redisTimePasses(redis, 1100);

  const limited = await queueOf(app, 'default');
  expect(limited).toMatchObject({ overdue: 2, isEstimate: false });
  expect(limited.oldestWait).toBeGreaterThan(0);
  expect(await queueOf(app, 'golf')).toMatchObject({ gated: 50, overdue: 0, oldestWait: 0 });
  await app.admin.release(hold.id);
  expect(await queueOf(app, 'golf')).toMatchObject({ gated: 50, overdue: 50 });
});

test("a killed server's job counts once its lease has ended", async ({ app, project }) => {
  const hang = "app.worker({ name: 'Hang', perform: (job) => job.log.info('hanging') ?? sleep(1e6) });";
  project.write({ 'jobs.js': appModule(false, hang, "lease: '1s'") });
  await app.push({ worker: 'Hang', args: [] });
  const server = await (await project.serve(['-r', 'jobs.js'])).prints(/hanging/);
  await server.kill('SIGKILL');

  await expect.poll(async () => (await queueOf(app, 'default')).oldestWait).toBeGreaterThan(0);
  expect(await queueOf(app, 'default')).toMatchObject({ overdue: 1, isUnserved: true });
});
