import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { test as base } from './support/cli.js';

/** The lease is longer than any test, so whatever is recovered was recovered by the cluster. */
const appWith = (code = '', options = '') => `
  import { isMainThread } from 'node:worker_threads';
  import { Yardmaster } from 'yardmaster';
  export const app = new Yardmaster({ lease: '10m', ${options} });
  const say = (msg, fields) => console.log(JSON.stringify({ msg, pid: process.pid, ...fields }));
  app.on('startup', () => say('startup'));
  app.on('quiet', () => say('quiet'));
  app.on('shutdown', () => say('shutdown'));
  app.worker({ name: 'Ping', perform: (job) => job.log.info('pong', { queue: job.queue, isMainThread }) });
  app.worker({ name: 'Hang', perform: () => new Promise(() => say('hanging')) });
  ${code}`;

const SERVING = 'A process is serving';
const said = (cluster, msg) => cluster.logs.filter((line) => line.msg === msg);
const push = (app, worker, queue = 'default', args = []) => app.push({ worker, args, queue });

async function hears(cluster, msg, times = 1) {
  await expect.poll(() => said(cluster, msg)).toHaveLength(times);
  return said(cluster, msg);
}

const test = base.extend({
  /** Starts a cluster, and resolves once every group is served. */
  start: async ({ project }, use) => {
    const clusters = [];
    await use(async (source, groups, ...flags) => {
      project.write({ 'jobs.js': source });
      const cluster = project.yardmaster(['cluster', '-r', 'jobs.js', '-t', '0', ...flags, ...groups]);
      clusters.push(cluster);
      await hears(cluster, SERVING, groups.length || 1);
      return cluster;
    });
    await Promise.all(clusters.map((cluster) => cluster.kill('SIGTERM')));
  },
});

async function profiles(redis) {
  const identities = await redis.smembers('processes');
  const infos = await Promise.all(identities.map(async (id) => JSON.parse(await redis.hget(id, 'info'))));
  return infos.sort((a, b) => a.queues[0].localeCompare(b.queues[0]));
}

test('each group gets a process that serves its queues and no others', async ({ app, redis, start }) => {
  const options =
    "queues: ['mailers'], capsules: { cpu: { queues: ['beta', 'delta'], threads: true, concurrency: 1 } }";
  for (const queue of ['mailers', 'alpha', 'beta', 'delta', 'echo']) await push(app, 'Ping', queue);

  const cluster = await start(appWith('', options), ['alpha,default,alpha,beta', 'delta', 'echo'], '-c', '3');

  const [first, second, third] = await profiles(redis);
  const cpu = (queue) => ({ concurrency: 1, mode: 'strict', weights: { [queue]: 0 } });
  const main = (weights) => ({ concurrency: 3, mode: 'weighted', weights });
  expect(first.capsules).toEqual({ default: main({ alpha: 2, default: 1 }), cpu: cpu('beta') });
  expect(second.capsules).toEqual({ cpu: cpu('delta') });
  expect(third.capsules).toEqual({ default: main({ echo: 1 }) });
  expect((await hears(cluster, 'pong', 4)).sort((a, b) => a.queue.localeCompare(b.queue))).toMatchObject([
    { queue: 'alpha', pid: first.pid, isMainThread: true },
    { queue: 'beta', pid: first.pid, isMainThread: false },
    { queue: 'delta', pid: second.pid, isMainThread: false },
    { queue: 'echo', pid: third.pid, isMainThread: true },
  ]);

  expect(await cluster.kill('SIGTERM')).toMatchObject({ code: 0, stderr: '' });
  expect(await redis.queued('mailers')).toHaveLength(1);
  expect(await profiles(redis)).toEqual([]);
});

test("a dead child's job goes back to its queue without waiting for the lease or a successor", async ({
  app,
  project,
  redis,
  start,
}) => {
  const jid = await push(app, 'Hang');
  const cluster = await start(appWith(), []);
  const [{ pid }] = await hears(cluster, 'hanging');
  project.write({
    'jobs.js': appWith("say('loading'); await new Promise(() => setInterval(() => {}, 1000));"),
  });

  process.kill(pid, 'SIGKILL');

  await expect.poll(() => redis.queued('default')).toMatchObject([{ jid, crashes: 1 }]);
  await expect.poll(() => profiles(redis)).toEqual([]);
  await hears(cluster, 'loading');
});

test('a poison job dies, its handlers hear of it, and the cluster backs off but goes on', async ({
  app,
  redis,
  start,
}) => {
  const code = `
    app.worker({
      name: 'Poison',
      perform: () => process.exit(0),
      retriesExhausted: (job, error) => say('exhausted', { code: error.code }),
    });
    app.on('death', ({ jid, args, attempt }, error) => say('death', { jid, args, attempt, code: error.code }));
    process.send('a message of its own');`;
  const cluster = await start(appWith(code), []);
  const jid = await push(app, 'Poison', 'default', [42]);

  expect(await hears(cluster, 'death')).toMatchObject([
    { jid, args: [42], attempt: 1, code: 'PROCESS_CRASHED' },
  ]);
  expect(said(cluster, 'exhausted')).toHaveLength(1);
  expect(await redis.inSet('dead')).toMatchObject([{ jid, crashes: 3 }]);
  expect(cluster.stdout).toMatch(/exited with code 0\. Starting another\./);
  await push(app, 'Ping');
  await hears(cluster, 'pong');
});

test.for([
  ['the app does not load', 'throw new Error("broken");'],
  [
    'one child fails to start',
    `import { existsSync, writeFileSync } from 'node:fs';
    app.on('heartbeat', () => writeFileSync('alpha-is-up', ''));
    if (process.argv.includes('beta,1')) app.on('startup', async () => {
      while (!existsSync('alpha-is-up')) await new Promise((resolve) => setTimeout(resolve, 10));
      throw new Error('broken');
    });`,
  ],
])('it exits with 1, leaving nothing behind, when %s', async ([, code], { project, redis }) => {
  project.write({ 'jobs.js': appWith(code) });

  const result = await project.yardmaster(['cluster', '-r', 'jobs.js', 'alpha', 'beta']).exited;

  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('broken') });
  expect(await profiles(redis)).toEqual([]);
});

test('an app that starts a server of its own is refused before it takes a job', async ({
  app,
  project,
  redis,
}) => {
  project.write({ 'jobs.js': appWith('await app.start();') });
  const jid = await push(app, 'Hang');

  const result = await project.yardmaster(['cluster', '-r', 'jobs.js', 'alpha']).exited;

  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('calls app.start() as it loads') });
  expect(await redis.queued('default')).toMatchObject([{ jid }]);
});

test('it backs off, and then exits with 1, when a dead child cannot start again', async ({
  project,
  start,
}) => {
  const cluster = await start(appWith(), []);
  project.write({ 'jobs.js': 'throw new Error("broken");' });

  process.kill(said(cluster, SERVING)[0].child, 'SIGKILL');

  expect(await cluster.exited).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('before it could serve'),
  });
  expect(cluster.stdout).toContain('Starting another in 250ms');
});

test('a child that cannot start again because of Redis is tried until it can', async ({
  app,
  redis,
  start,
}) => {
  const cluster = await start(appWith(), []);
  // Refusing new connections fails a start at once, where silence would take seconds.
  await redis.config('SET', 'requirepass', 'for-a-while');

  process.kill(said(cluster, SERVING)[0].child, 'SIGKILL');
  await cluster.prints(/(exited with code 1\. Starting another.*){3}/s);
  await redis.config('SET', 'requirepass', '');

  await push(app, 'Ping');
  await hears(cluster, 'pong');
});

test('HUP replaces children one at a time, each only once its successor serves', async ({
  app,
  project,
  start,
}) => {
  const cluster = await start(appWith(), ['alpha', '*']);
  const old = said(cluster, SERVING).map(({ child }) => child);
  project.write({
    'jobs.js': appWith("app.worker({ name: 'New', queue: 'fresh', perform: () => say('new code') });"),
  });

  cluster.process.kill('SIGHUP');
  await hears(cluster, 'Replaced every process');

  const story = cluster.logs.filter(({ msg }) => [SERVING, 'quiet', 'shutdown'].includes(msg)).slice(2);
  expect(story.map(({ msg }) => msg)).toEqual([SERVING, 'quiet', 'shutdown', SERVING, 'quiet', 'shutdown']);
  expect(
    said(cluster, 'shutdown')
      .map(({ pid }) => pid)
      .sort(),
  ).toEqual(old.sort());
  await push(app, 'New', 'fresh');
  await hears(cluster, 'new code');
});

test.for([
  ['load', 'throw new Error("broken");'],
  ['start', 'app.on("startup", () => { throw new Error("broken"); });'],
])('HUP keeps the old children when the new code cannot %s', async ([, code], { app, project, start }) => {
  const cluster = await start(appWith(), []);
  project.write({ 'jobs.js': appWith(code) });

  cluster.process.kill('SIGHUP');
  await cluster.prints(/the old ones stay/);
  await cluster.prints(/broken/);

  await push(app, 'Ping');
  expect(await hears(cluster, 'pong')).toMatchObject([{ pid: said(cluster, SERVING)[0].child }]);
});

test('a child that outgrows --max-memory is replaced, and finishes its job first', async ({
  app,
  redis,
  start,
}) => {
  const code = `app.worker({ name: 'Bloat', async perform() {
    globalThis.hoard = Buffer.alloc(300 * 2 ** 20, 1);
    await new Promise((resolve) => app.on('quiet', resolve));
    say('finished');
  } });`;
  const cluster = await start(appWith(code), [], '--max-memory', '300MB', '-t', '20');
  await push(app, 'Bloat');

  const [{ pid }] = await hears(cluster, 'shutdown');

  expect(said(cluster, 'finished')).toMatchObject([{ pid }]);
  expect(said(cluster, SERVING)).toHaveLength(2);
  expect(await redis.get('stat:processed')).toBe('1');
});

test("signals reach each child once, even those sent to a terminal's whole group", async ({
  redis,
  start,
}) => {
  const code =
    "for (const signal of ['SIGINT', 'SIGTERM', 'SIGTSTP', 'SIGTTIN']) process.on(signal, () => say(signal));";
  const cluster = await start(appWith(code), ['alpha', 'beta']);

  for (const signal of ['SIGTTIN', 'SIGTSTP']) {
    process.kill(-cluster.process.pid, signal);
    await hears(cluster, signal, 2);
  }
  await hears(cluster, 'quiet', 2);
  process.kill(-cluster.process.pid, 'SIGINT');

  expect(await cluster.exited).toMatchObject({ code: 0, stderr: '' });
  const heard = cluster.logs.map(({ msg }) => msg).filter((msg) => msg.startsWith('SIG'));
  expect(heard).toEqual(['SIGTTIN', 'SIGTTIN', 'SIGTSTP', 'SIGTSTP', 'SIGINT', 'SIGINT']);
  expect(await profiles(redis)).toEqual([]);
});

test('a child that outlasts the timeout is killed, and its job goes back', async ({ app, redis, start }) => {
  const jid = await push(app, 'Spin');
  const cluster = await start(
    appWith("app.worker({ name: 'Spin', perform() { say('spinning'); for (;;); } });"),
    [],
  );
  await hears(cluster, 'spinning');

  expect(await cluster.kill('SIGTERM')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Killing a process'),
  });
  expect(await redis.queued('default')).toMatchObject([{ jid }]);
});

test('children stop gracefully when their parent is killed', async ({ app, redis, start }) => {
  await push(app, 'Hang');
  const cluster = await start(appWith(), ['default', 'alpha']);
  await hears(cluster, 'hanging');

  // The children share its output, so this waits for them too.
  await cluster.kill('SIGKILL');

  expect(said(cluster, 'shutdown')).toHaveLength(2);
  expect(await redis.queued('default')).toEqual([expect.not.objectContaining({ crashes: 1 })]);
});

test.runIf(process.platform === 'linux')(
  'a password from the environment is in no command line and no log',
  async ({ project, redis, redisServer, start }) => {
    await redis.config('SET', 'requirepass', 'hunter2');
    project.env.REDIS_URL = `redis://:hunter2@127.0.0.1:${redisServer.port}`;
    const cluster = await start(appWith(), ['alpha']);

    const commandLine = readFileSync(`/proc/${said(cluster, SERVING)[0].child}/cmdline`, 'utf8');
    const { stdout, stderr } = await cluster.kill('SIGTERM');

    expect(commandLine).toContain('alpha');
    expect(commandLine + stdout + stderr).not.toContain('hunter2');
  },
);
