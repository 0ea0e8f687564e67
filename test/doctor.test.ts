import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from './support/cli.js';

const levels = ({ findings }) =>
  Object.fromEntries(findings.flatMap(({ check, level }) => (level === 'ok' ? [] : [[check, level]])));
const findingOf = async (app, name) =>
  (await app.admin.doctor()).findings.find(({ check }) => check === name);

test('a sound system passes, and a Redis that would lose jobs fails with the fixes', async ({
  app,
  project,
  redis,
}) => {
  app.worker({ name: 'Any', perform() {} });
  await app.start();
  await redis.config('SET', 'maxmemory-policy', 'allkeys-lru');
  const failed = await project.yardmaster(['doctor']).exited;
  expect(failed).toMatchObject({ code: 1, stderr: 'yardmaster: Found 2 problems.\n' });
  expect(failed.stdout).toMatch(/problem +eviction .*\n +Fix: Run CONFIG SET maxmemory-policy noeviction/);
  expect(failed.stdout).toMatch(/problem +persistence .*\n +Fix: Run CONFIG SET appendonly yes/);

  await redis.config('SET', 'maxmemory-policy', 'noeviction', 'appendonly', 'yes');
  const passed = await project.yardmaster(['doctor', '--json']).exited;
  expect([passed.code, levels(JSON.parse(passed.stdout))]).toEqual([0, {}]);
});

test('a Redis that is full is a problem, and one that is filling a warning', async ({ app, redis }) => {
  await redis.set('ballast', 'x'.repeat(20e6));
  await app.admin.doctor();
  const used = Number(/used_memory:(\d+)/.exec(await redis.info('memory'))[1]);
  for (const [share, level] of [
    [0.5, 'ok'],
    [0.87, 'warning'],
    [1.2, 'problem'],
  ]) {
    await redis.config('SET', 'maxmemory', Math.round(used / share));
    expect(await findingOf(app, 'memory')).toMatchObject({ level });
  }
});

test.for([
  [[], { persistence: 'warning' }],
  [['-info'], { eviction: 'unknown', persistence: 'unknown', memory: 'unknown' }],
])(
  "the manual's user, with %s, is told what it can be",
  async ([changes, expected], { newApp, redis, redisServer }) => {
    const [documented] = readFileSync('docs/redis.md', 'utf8').match(/^ACL SETUSER .*/m);
    await redis.call(...documented.split(' '), ...changes);
    const app = newApp({
      redis: `redis://yardmaster:PASSWORD@127.0.0.1:${redisServer.port}`,
      prefix: 'billing:',
    });
    await app.start();
    expect(levels(await app.admin.doctor())).toEqual(expected);
    await Promise.all([app.admin.stats(), app.admin.history(), app.admin.limits(), app.admin.processes()]);
  },
);

test('a Redis that cannot be used is the one finding', async ({ newApp, redis, redisServer }) => {
  await redis.config('SET', 'requirepass', 'unknown');
  const { isHealthy, findings } = await newApp({ redis: redisServer.url }).admin.doctor();
  expect(isHealthy).toBe(false);
  expect(findings).toMatchObject([{ check: 'connection', message: expect.stringContaining('password') }]);
});

test('stranded jobs are found: in an unserved queue, and of an unknown worker', async ({ app, redis }) => {
  app.worker({ name: 'Known', aliases: ['Former'], perform() {} });
  await app.start({ queues: ['default'] });
  await app.push({ worker: 'Former', args: [], queue: 'beta' });
  await app.push({ worker: 'Removed', args: [] });
  await expect.poll(() => redis.zcard('retry')).toBe(1);

  expect(await findingOf(app, 'queues')).toMatchObject({
    level: 'problem',
    message: expect.stringMatching(/: beta \(1\)\.$/),
  });
  const { level, message } = await findingOf(app, 'workers');
  expect([level, message]).toEqual(['problem', 'Jobs wait for workers that no server can perform: Removed.']);
});

test('servers that route differently are named', async ({ app, newApp }) => {
  const servers = [await app.start(), await newApp({ queueRouting: { beta: '*' } }).start()];
  const { level, message } = await findingOf(newApp(), 'routing');
  expect(level).toBe('problem');
  for (const { identity } of servers) expect(message).toContain(identity);
});

test('a rule without an end is forgotten as it ages', async ({ app, redis }) => {
  app.worker({ name: 'Any', perform() {} });
  const { id } = await app.admin.hold({ selector: 'worker_name=Any' });
  const stored = JSON.parse(await redis.hget('yardmaster:rules', id));
  for (const [hours, level] of [
    [0, 'ok'],
    [2, 'warning'],
    [30, 'problem'],
  ]) {
    await redis.hset(
      'yardmaster:rules',
      id,
      JSON.stringify({ ...stored, createdAt: Date.now() - hours * 3.6e6 }),
    );
    expect(await findingOf(app, 'rules')).toMatchObject({ level });
  }
  expect((await findingOf(app, 'rules')).fix).toContain(`yardmaster release ${id}`);
});

test("a Ruby server earns a warning about the dead set, and its queue's workers are its own", async ({
  app,
  redis,
}) => {
  await redis.sadd('processes', 'web:9:ab');
  await redis.hset('web:9:ab', { info: JSON.stringify({ queues: ['default'] }), quiet: 'false' });
  await app.push({ worker: 'RubyWorker', args: [] });
  expect(levels(await app.admin.doctor())).toEqual({ persistence: 'problem', sidekiq: 'warning' });
  expect((await findingOf(app, 'sidekiq')).fix).toContain('dead_max_jobs');
});
