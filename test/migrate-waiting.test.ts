import { expect } from 'vitest';
import { test } from './support/fixtures.js';
import { gateKeys, parked, range } from './support/gates.js';

test('jobs that wait on an abandoned queue are warned of, and move with their places', async ({
  newApp,
  logs,
  redis,
}) => {
  const ran = [];
  const [before, after] = ['golf', 'hotel'].map((queue) =>
    newApp({ queueRouting: { [queue]: '*' }, lease: '1s' }),
  );
  const [Old] = [before, after].map((app) =>
    app.worker({ name: 'Hook', perform: (job, n) => ran.push([job.queue, n]) }),
  );
  const { id } = await before.admin.hold({ selector: '*' });
  await Old.performBulk(range(1200).map((n) => [n, 'x'.repeat(n % 400 ? 0 : 300_000)]));
  const old = await before.start();
  await expect.poll(() => parked(redis)).toEqual({ golf: 1200 });
  await old.stop();
  await after.start({ queues: ['hotel'], concurrency: 1 });
  await after.push({ worker: 'Hook', args: [1200] });
  await expect.poll(() => logs.map(({ msg }) => msg).join()).toContain('Queue golf has jobs and no listener');

  const moves = [{ state: 'waiting', from: 'golf', to: 'hotel', count: 1200 }];
  for (const dryRun of [true, false]) expect((await after.admin.migrate({ dryRun })).moves).toEqual(moves);
  await expect.poll(() => parked(redis)).toEqual({ hotel: 1201 });
  await after.admin.release(id);
  await expect.poll(() => ran).toEqual(range(1201).map((n) => ['hotel', n]));
  await expect.poll(() => gateKeys(redis)).toEqual([]);
});

test('migrate leaves rerouted jobs alone until the rule has ended', async ({ app, redis }) => {
  await app.worker({ name: 'Hook' }).performBulk([['acme'], ['other']]);
  const { id } = await app.admin.reroute({ queue: 'default', args: { 0: 'acme' }, to: 'golf', force: true });
  expect((await app.admin.migrate()).moved).toBe(0);
  expect(await redis.queued('golf')).toMatchObject([{ args: ['acme'], queue: 'golf' }]);
  await app.admin.release(id);
  expect((await app.admin.migrate()).moves).toEqual([
    { state: 'queued', from: 'golf', to: 'default', count: 1 },
  ]);
});
