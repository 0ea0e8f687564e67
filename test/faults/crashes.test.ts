import { leftovers } from '../support/leftovers.js';
import { LEASE, range, saying, test } from './fleet.js';

test.concurrent("a survivor runs a killed server's jobs, and no record of the dead one is left", async ({
  fleet,
  redis,
  expect,
}) => {
  const victim = await fleet.serve();
  await fleet.push('Held', range(20));
  await expect.poll(() => fleet.ids('start')).toEqual(range(20));
  const [identity] = await redis.smembers('processes');
  const survivor = await fleet.serve();

  await victim.kill('SIGKILL');
  fleet.release();

  await expect.poll(() => fleet.ids('finish', survivor)).toEqual(range(20));
  expect(saying(survivor.logs, /Recovered/)).toMatchObject([{ process: identity, jobs: 20 }]);
  expect(await redis.keys(`*${identity}*`)).toEqual([]);
  await survivor.kill('SIGTERM');
  expect(await leftovers(redis)).toEqual([]);
});

test.concurrent('a job that blocks the event loop for two leases runs once, as do its neighbours', async ({
  fleet,
  redis,
  expect,
}) => {
  const blocked = await fleet.serve({ concurrency: 6 });
  await fleet.push('Held', range(5));
  await expect.poll(() => fleet.ids('start')).toEqual(range(5));
  const watcher = await fleet.serve({ queues: ['mailers'] });

  await fleet.push('Spin', [5], 2 * LEASE);
  await blocked.prints(/event loop has been blocked for/);
  fleet.release();

  await expect.poll(() => redis.get('stat:processed')).toBe('6');
  await blocked.prints(/event loop was blocked for at least/);
  expect(fleet.ids('start')).toEqual(range(6));
  expect(fleet.ids('abort')).toEqual([]);
  expect(saying(watcher.logs, /Recovered/)).toEqual([]);
});

test.concurrent('a paused server that wakes after recovery aborts its jobs, and their results change nothing', async ({
  fleet,
  redis,
  expect,
}) => {
  const sleeper = await fleet.serve();
  await fleet.push('Held', [0]);
  await fleet.push('HeldThenFails', [1]);
  await expect.poll(() => fleet.ids('start')).toEqual([0, 1]);
  sleeper.process.kill('SIGSTOP');
  const survivor = await fleet.serve();
  await expect.poll(() => fleet.ids('start', survivor)).toEqual([0, 1]);

  sleeper.process.kill('SIGCONT');
  await expect.poll(() => fleet.ids('abort', sleeper)).toEqual([0, 1]);
  fleet.release();

  expect(sleeper.logs).toContainEqual({ event: 'abort', id: 0, reason: 'LEASE_LOST' });
  await survivor.kill('SIGTERM');
  await fleet.push('Quick', [2]);
  await expect.poll(() => fleet.ids('finish', sleeper)).toEqual([0, 2]);
  await sleeper.kill('SIGTERM');
  expect(await redis.mget('stat:processed', 'stat:failed')).toEqual(['3', null]);
  expect(await leftovers(redis)).toEqual([]);
});
