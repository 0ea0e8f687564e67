import { describe, expect } from 'vitest';
import { test } from './support/cli.js';
import { appModule, fillOnce } from './support/control.js';
import { latch } from './support/fixtures.js';

const JOBS = `
  import { Yardmaster } from 'yardmaster';
  export const app = new Yardmaster({ lease: '1s' });
  app.worker({ name: 'Hang', perform: () => new Promise(() => {}) });
  app.worker({ name: 'Block', perform() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500); } });`;

async function serve(project, app) {
  project.write({ 'jobs.js': JOBS });
  const server = await project.serve(['-r', 'jobs.js', '-g', 'release-7', '-t', '0']);
  const [{ identity }] = await app.admin.processes();
  return { server, identity };
}

describe('processes', () => {
  test('have their capsules, and their running jobs with secrets masked', async ({ newApp }) => {
    const [app, finish] = [newApp({ lease: '1s' }), latch()];
    const Login = app.worker({ name: 'Login', urgency: 'high', perform: () => finish });
    const jid = await Login.performAsync({ user: 'ada', password: 'hunter2' });
    const capsules = { urgent: { queues: ['alpha'], concurrency: 3 } };
    const { identity } = await app.start({ queues: ['default'], capsules });

    await expect.poll(async () => (await app.admin.processes())[0].jobs).toHaveLength(1);
    const [found] = await app.admin.processes();
    expect(found).toMatchObject({ identity, kind: 'yardmaster', pid: process.pid, busy: 1, concurrency: 5 });
    expect(found.memory).toBeGreaterThan(10_000_000);
    expect(found.capsules).toContainEqual({ name: 'urgent', queues: ['alpha'], concurrency: 3, busy: 1 });
    expect(found.capsules).toContainEqual({ name: 'default', queues: ['default'], concurrency: 2, busy: 0 });
    const args = [{ user: 'ada', password: '[masked]' }];
    expect(found.jobs).toMatchObject([{ jid, worker: 'Login', queue: 'alpha', args }]);

    await expect(app.admin.stop(identity)).rejects.toMatchObject({ code: 'PROCESS_EMBEDDED' });
    await expect(app.admin.quiet('nobody')).rejects.toMatchObject({ code: 'UNKNOWN_PROCESS' });
    finish.open();
  });

  test("include Ruby's, and one whose record is broken", async ({ app, redis }) => {
    const now = Date.now() / 1000;
    const info = { hostname: 'web', pid: 9, concurrency: 10, queues: ['default'], started_at: now };
    const entry = (jid, age) =>
      JSON.stringify({ queue: 'default', run_at: now - age, payload: { class: 'Mail', jid, args: [1] } });
    await redis.sadd('processes', 'web:9:ab', 'broken');
    await redis.hset('web:9:ab', { info: JSON.stringify(info), beat: now - 4, busy: 2, quiet: 'false' });
    await redis.hset('web:9:ab:workers', { a: entry('new', 5), b: entry('old', 500), c: '{' });
    await redis.hset('broken', { info: '{"capsules":{"a":7},"labels":3}', busy: 'x' });

    const [ruby, broken] = await app.admin.processes({ jobs: 1 });
    expect(ruby).toMatchObject({ kind: 'sidekiq', lag: null, jobs: [{ jid: 'old', args: [1] }] });
    expect(ruby.heartbeatAge).toBeGreaterThanOrEqual(3900);
    expect(broken).toMatchObject({ identity: 'broken', busy: 0, concurrency: 0 });
    expect((await app.admin.stats()).totals).toMatchObject({ processes: 2, running: 2, slots: 10 });
  });

  test('show a blocked event loop while it is blocked', async ({ app, project }) => {
    await serve(project, app);
    const latest = async () => (await app.admin.processes())[0];
    await app.push({ worker: 'Block', args: [] });
    await expect.poll(async () => (await latest()).stalledFor).toBeGreaterThan(0);
    await expect.poll(async () => (await latest()).lag, { interval: 10 }).toBeGreaterThan(1000);
    await expect.poll(async () => (await latest()).stalledFor).toBe(0);
  });
});

describe('the commands', () => {
  test('list, quiet and stop a process', async ({ app, project }) => {
    const { server, identity } = await serve(project, app);
    await app.push({ worker: 'Hang', args: ['\x1b[2J', { token: 'abc123' }] });
    await expect.poll(async () => (await app.admin.processes())[0].busy).toBe(1);

    const { stdout } = await project.yardmaster(['processes']).exited;
    expect(stdout).toMatch(new RegExp(`${identity} +release-7 +yardmaster \\S+ +serving +1/20`));
    expect(stdout).toContain('["\\u001b[2J",{"token":"[masked]"}]');

    expect(await project.yardmaster(['processes', 'quiet']).exited).toMatchObject({ code: 2 });
    expect(await project.yardmaster(['processes', 'quiet', identity]).exited).toMatchObject({ code: 0 });
    await expect.poll(async () => (await app.admin.processes())[0].isQuiet).toBe(true);
    const stop = await project.yardmaster(['processes', 'stop', identity, '--json']).exited;
    expect(JSON.parse(stop.stdout)).toEqual({ identity, signal: 'TERM' });
    expect(await server.exited).toMatchObject({ code: 0 });
  });

  test.for([
    ['stats', '--window', '300'],
    ['processes', 'list'],
  ])('take %s %s', async (words, { project }) => {
    expect(await project.yardmaster(words).exited).toMatchObject({ code: 0, stderr: '' });
  });

  test('stats leads with what is wrong, and prints job data as text', async ({ app, project, redis }) => {
    await app.push({ worker: 'Orphan', args: [], queue: 'beta' });
    await redis.lpush('queue:beta', JSON.stringify({ class: 'Evil\x1b[2J', jid: 'a', args: [] }));

    const { stdout, code } = await project.yardmaster(['stats']).exited;
    expect([code, stdout.split('\n')[0]]).toEqual([0, 'beta has 2 jobs and no server.']);
    expect(stdout).toMatch(/^Evil\\u001b\[2J +\(unknown\) +1 /m);
    const json = await project.yardmaster(['stats', '--json']).exited;
    expect(JSON.parse(json.stdout).totals).toEqual((await app.admin.stats()).totals);
    expect(await project.yardmaster(['stats', '--window', '9d']).exited).toMatchObject({ code: 2 });
  });

  test('stats --watch follows changes until it is interrupted', async ({ app, project }) => {
    const watcher = await project.yardmaster(['stats', '--watch', '--json']).prints(/"enqueued":0/);
    await app.push({ worker: 'Any', args: [] });
    await watcher.prints(/"enqueued":1/);
    expect(await watcher.kill('SIGINT')).toMatchObject({ code: 0 });
  });
});

describe('limits', () => {
  test.for([0, 2])('mask a key that is a secret, with %i jobs waiting', async (waiting, { app }) => {
    const finish = latch();
    const concurrency = { limit: 1, key: ({ apiToken }) => apiToken };
    const Call = app.worker({ name: 'Call', concurrency, perform: () => finish });
    await Call.performBulk(Array(1 + waiting).fill([{ apiToken: 'hunter2' }]));
    await app.start();

    await expect
      .poll(async () => (await app.admin.limits()).keys)
      .toMatchObject([{ key: '[masked]', used: 1, waiting }]);
    finish.open();
  });

  test('are listed by how many jobs wait, with use against cap', async ({ newApp }) => {
    const [app, operator, finish] = [newApp(), newApp(), latch()];
    const key = (tenant) => tenant;
    const Sync = app.worker({ name: 'Sync', concurrency: { limit: 2, key }, perform: () => finish });
    const Idle = app.worker({ name: 'Roomy', concurrency: { limit: 9 }, perform: () => finish });
    const Call = app.worker({ name: 'Call', rateLimit: { limit: 1, per: '1h' }, perform() {} });
    const Held = app.worker({ name: 'Held', perform() {} });
    const { id } = await app.admin.hold({ selector: 'worker_name=Held' });
    await Sync.performBulk(Array(7).fill(['acme']));
    await Call.performBulk([[], [], []]);
    await app.enqueue([Held.job(), Idle.job()]);
    const startedAt = Date.now();
    await app.start({ concurrency: 5 });

    await expect
      .poll(async () => (await operator.admin.limits()).keys)
      .toMatchObject([
        {
          kind: 'concurrency',
          owner: 'Sync',
          key: 'acme',
          limit: 2,
          used: 2,
          waiting: 5,
          blockedUntil: null,
        },
        {
          kind: 'rateLimit',
          owner: 'Call',
          key: null,
          limit: 1,
          per: 3_600_000,
          used: 1,
          waiting: 2,
          isFull: true,
        },
        { kind: 'rule', owner: id, limit: 0, waiting: 1 },
        { kind: 'concurrency', owner: 'Roomy', limit: 9, used: 1, waiting: 0, isFull: false, oldestWait: 0 },
      ]);
    const { keys, total } = await operator.admin.limits({ top: 2 });
    expect([keys.length, total]).toEqual([2, 4]);
    expect(Math.round((keys[1].blockedUntil - startedAt) / 600_000)).toBe(6);
    expect(keys[0].oldestWait).toBeGreaterThan(0);
    expect(keys[0].oldestWait).toBeLessThanOrEqual(Date.now() - startedAt + 1);
    finish.open();
  });
});

test('eviction hides no server, and takes no signal that is on its way', async ({ app, project, redis }) => {
  project.write({ 'jobs.js': appModule(false, '') });
  const server = await project.serve(['-r', 'jobs.js']);
  server.process.kill('SIGSTOP');
  await fillOnce(redis);
  const [{ identity }] = await app.admin.processes();
  await app.admin.stop(identity);
  await fillOnce(redis);

  expect(await server.kill('SIGCONT')).toMatchObject({ code: 0 });
});
