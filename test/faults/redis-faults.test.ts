import { setTimeout as sleep } from 'node:timers/promises';
import { latch } from '../support/fixtures.js';
import { leftovers } from '../support/leftovers.js';
import { RedisServer } from '../support/redis-server.js';
import { LEASE, range, saying, test } from './fleet.js';

/** Longer than a lease, and than any call waits. */
const LONG_OUTAGE = 2 * LEASE;

test.concurrent('an idle server resumes after a long restart of Redis, and logs the outage and its end once', async ({
  app,
  logs,
  redis,
  redisServer,
  expect,
}) => {
  const runs = [];
  let beats = 0;
  const Mail = app.worker({ name: 'Mail', perform: (_job, id) => runs.push(id) });
  app.on('heartbeat', () => beats++);
  await app.start({ lease: `${LEASE}ms` });
  await Mail.performIn(`${LONG_OUTAGE}ms`, 'scheduled');
  await redis.save();

  await redisServer.stop();
  await sleep(LONG_OUTAGE);
  beats = 0;
  await redisServer.start();
  await Mail.performAsync('new');

  await expect.poll(() => runs.toSorted()).toEqual(['new', 'scheduled']);
  await expect.poll(() => beats).toBeGreaterThan(0);
  const lines = saying(logs, /Redis|dead/);
  expect(lines).toMatchObject([
    { level: 'error', msg: expect.stringMatching(/^Redis is unavailable/) },
    { level: 'info', msg: expect.stringMatching(/^Redis is back after \d/) },
  ]);
  expect(lines[1].outageMs).toBeGreaterThan(LONG_OUTAGE / 2);
});

test.concurrent('a restart of Redis that outlasts the lease causes no second run, whoever is back first', async ({
  fleet,
  proxy,
  redis,
  redisServer,
  expect,
}) => {
  await Promise.all([fleet.serve({ concurrency: 5 }), fleet.serve({ concurrency: 5, redis: proxy.url })]);
  await fleet.push('Held', range(10));
  await expect.poll(() => fleet.ids('start')).toEqual(range(10));
  await redis.config('SET', 'save', '3600 1');

  proxy.partition();
  await redisServer.stop();
  await sleep(LONG_OUTAGE);
  await redisServer.start();
  await expect.poll(() => redis.exists('yardmaster:pulse-until')).toBe(1);
  await sleep(LEASE / 10);
  proxy.restore();
  fleet.release();

  await expect.poll(() => redis.get('stat:processed')).toBe('10');
  expect(fleet.ids('start')).toEqual(range(10));
  expect(fleet.ids('abort')).toEqual([]);
});

test.concurrent('producers and servers follow a failover that leaves their connections on the old primary', async ({
  newApp,
  proxy,
  redis,
  redisServer,
  expect,
  onTestFinished,
}) => {
  await redis.config('SET', 'repl-diskless-sync-delay', 0);
  const replica = await RedisServer.start('--replicaof', '127.0.0.1', redisServer.port);
  onTestFinished(() => replica.destroy());
  await expect.poll(() => redis.info('replication')).toContain('state=online');
  const [runs, refusals] = [[], new Set()];
  proxy.on('reply', ({ reply }) => reply instanceof Error && refusals.add(reply.message.split(' ')[0]));
  const server = newApp({ redis: proxy.url });
  server.worker({ name: 'Mail', perform: (_job, id) => runs.push(id) });
  await server.start({ capsules: { idle: { queues: ['mailers'] } } });
  const Mail = newApp({ redis: proxy.url }).worker({ name: 'Mail' });

  let sent = 0;
  while (sent < 100) await Mail.performAsync(sent++);
  await redis.call('FAILOVER');
  proxy.target = replica.port;
  while (sent < 200) await Mail.performAsync(sent++);
  await Mail.performIn('10ms', sent++);

  await expect.poll(() => runs.toSorted((a, b) => a - b)).toEqual(range(sent));
  expect([...refusals]).toEqual(expect.arrayContaining(['READONLY', 'UNBLOCKED']));
  expect(await redis.info('replication')).toContain('role:slave');
});

test.concurrent('a full Redis refuses new jobs clearly, and is drained without losing one that fails', async ({
  app,
  redis,
  expect,
}) => {
  const done = [];
  const Mail = app.worker({
    name: 'Mail',
    retryIn: () => '10ms',
    perform(job, id) {
      if (id % 10 === 0 && job.attempt === 1) throw new Error('once');
      done.push(id);
    },
  });
  await Mail.performBulk(range(2000).map((id) => [id]));
  // It stays over this limit however much is drained.
  await redis.config('SET', 'maxmemory', 1);

  await expect(Mail.performAsync(-1)).rejects.toMatchObject({
    written: 'no',
    message: expect.stringContaining('Redis is full'),
  });
  await app.start({ concurrency: 20 });

  await expect.poll(() => done.toSorted((a, b) => a - b)).toEqual(range(2000));
  await app.close();
  expect(await leftovers(redis)).toEqual([]);
});

test.concurrent('a Redis restored from an older snapshot strands no job that it still has', async ({
  app,
  redis,
  redisServer,
  expect,
}) => {
  const runs = [];
  const gates = range(4).map(latch);
  const Gated = app.worker({
    name: 'Gated',
    retryIn: () => '1h',
    async perform(_job, id) {
      const isFirstRun = !runs.includes(id);
      runs.push(id);
      await gates[id];
      if (id === 1 && isFirstRun) throw new Error('once');
    },
  });
  await Gated.performBulk(range(4).map((id) => [id]));
  await app.start({ concurrency: 3 });
  await expect.poll(() => runs).toEqual([0, 1, 2]);
  await redis.save();
  // Redis will forget that 0 finished, that 1 went to the retry set, and that 3 was claimed.
  for (const id of [0, 1]) gates[id].open();
  await expect.poll(() => redis.get('stat:processed')).toBe('2');
  await expect.poll(() => runs).toContain(3);

  await redisServer.stop('SIGKILL');
  await redisServer.start();
  await expect.poll(() => runs.length).toBeGreaterThan(4);
  for (const gate of gates) gate.open();

  await expect.poll(() => runs.toSorted()).toEqual([0, 0, 1, 1, 2, 3, 3]);
  await app.close();
  expect(await leftovers(redis)).toEqual([]);
});

test.concurrent('a snapshot from before a server started strands nothing either', async ({
  fleet,
  redis,
  redisServer,
  expect,
}) => {
  const former = await fleet.serve({ lease: '1s', concurrency: 2 });
  await fleet.push('Held', range(4));
  await expect.poll(() => fleet.ids('start')).toEqual([0, 1]);
  await redis.save();
  fleet.release();
  await former.kill('SIGTERM');
  const present = await fleet.serve();
  await expect.poll(() => redis.get('stat:processed')).toBe('4');

  await redisServer.stop('SIGKILL');
  await redisServer.start();

  await expect.poll(() => redis.get('stat:processed')).toBe('4');
  await present.kill('SIGTERM');
  expect(fleet.ids('finish')).toEqual([0, 0, 1, 1, 2, 2, 3, 3]);
  expect(await leftovers(redis)).toEqual([]);
});

test.concurrent('when Redis is emptied, running jobs go on, the loss is logged, and new jobs run', async ({
  fleet,
  redis,
  expect,
}) => {
  const server = await fleet.serve();
  await fleet.push('Held', [0]);
  await expect.poll(() => fleet.ids('start')).toEqual([0]);

  await redis.flushall();
  await server.prints(/Redis has lost its data/);
  fleet.release();
  await fleet.push('Quick', [1]);

  await expect.poll(() => fleet.ids('finish')).toEqual([0, 1]);
  await server.kill('SIGTERM');
  expect(fleet.ids('abort')).toEqual([]);
  expect(await leftovers(redis)).toEqual([]);
});

test.concurrent('counters, lists of names and bells of the wrong type stop nothing', async ({
  app,
  redis,
  expect,
}) => {
  const today = new Date().toISOString().slice(0, 10);
  const counters = ['stat:processed', 'stat:failed'].flatMap((name) => [name, `${name}:${today}`]);
  for (const key of [...counters, 'queues', 'processes', 'yardmaster:bell:default'])
    await redis.hset(key, 'of', 'the wrong type');
  const attempts = [];
  const Flaky = app.worker({
    name: 'Flaky',
    retryIn: () => '10ms',
    perform(job) {
      if (attempts.push(job.attempt) === 1) throw new Error('once');
    },
  });

  await app.start();
  await Flaky.performAsync();

  await expect.poll(() => attempts).toEqual([1, 2]);
  await app.close();
  expect((await leftovers(redis)).sort()).toEqual(['processes', 'yardmaster:unlisted']);
});

test.concurrent('after Redis goes back in time, no call reads or returns many large jobs', async ({
  newApp,
  proxy,
  redis,
  redisServer,
  expect,
}) => {
  const LARGE = 'x'.repeat(2 ** 21);
  const app = newApp({ redis: proxy.url });
  const [runs, gates] = [[], range(6).map(latch)];
  const Gated = app.worker({ name: 'Gated', perform: (_job, id) => runs.push(id) && gates[id] });
  for (const id of range(6)) await Gated.performAsync(id, LARGE);
  await app.start({ concurrency: 6 });
  await expect.poll(() => runs).toHaveLength(6);
  await redis.save();
  for (const id of range(3)) gates[id].open();
  await expect.poll(() => redis.get('stat:processed')).toBe('3');

  let mostJobs = 0;
  proxy.on('reply', ({ reply }) => {
    mostJobs = Math.max(mostJobs, Math.floor(String(reply).length / LARGE.length));
  });
  await redisServer.stop('SIGKILL');
  await redisServer.start();
  await expect.poll(() => runs.length).toBe(9);
  for (const gate of gates) gate.open();

  await expect.poll(() => redis.get('stat:processed')).toBe('6');
  await app.close();
  expect(runs.toSorted()).toEqual([0, 0, 1, 1, 2, 2, 3, 4, 5]);
  expect(mostJobs).toBe(1);
  expect(await leftovers(redis)).toEqual([]);
});
