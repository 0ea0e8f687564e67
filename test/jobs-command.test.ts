import { expect } from 'vitest';
import { test as base } from './support/cli.js';
import { untilAborted } from './support/control.js';
import { latch } from './support/fixtures.js';
import { fillQueue, fillSet, job, jobsOf } from './support/jobs.js';

const test = base.extend({
  jobs: async ({ project }, use) => use((...args) => project.yardmaster(['jobs', ...args]).exited),
});

test('lists and searches, in aligned columns or as JSON', async ({ jobs, redis }) => {
  await fillQueue(
    redis,
    'default',
    jobsOf(1200, (n) => ({ args: [{ tenant: n % 400 ? 'acme' : 'rare' }] })),
  );
  const { stdout } = await jobs('--limit', '2');
  expect(stdout.split('\n').slice(0, 3)).toEqual([
    'JID  STATE   WORKER   QUEUE    WHEN  ARGUMENTS',
    'j0   queued  Webhook  default        [{"tenant":"rare"}]',
    'j1   queued  Webhook  default        [{"tenant":"acme"}]',
  ]);
  const cursor = /--cursor (\S+)/.exec(stdout)[1];
  const rest = JSON.parse((await jobs('list', '--cursor', cursor, '--limit', '5000', '--json')).stdout);
  expect([rest.jobs.length, rest.cursor]).toEqual([1198, null]);
  expect((await jobs('search', 'RARE')).stdout.match(/^j\d+/gm)).toEqual(['j0', 'j400', 'j800']);
  expect((await jobs('backlog')).stdout).toContain('1,200 jobs. 99% of it is Webhook, 0.tenant=acme.');
});

test("shows a job's data as text, without its secrets", async ({ jobs, redis }) => {
  const nasty = '\u001b[2J\u009b\u202e\nforged';
  const fields = {
    class: nasty,
    queue: nasty,
    args: [nasty, { token: 'hunter2' }],
    error_message: nasty,
    error_backtrace: [nasty],
  };
  await fillSet(redis, 'dead', [job(1, fields), nasty]);
  for (const command of [
    ['list'],
    ['show', 'j1'],
    ['failures'],
    ['backlog', '--state', 'dead'],
    ['delete', 'j1'],
  ]) {
    const { stdout } = await jobs(...command);
    expect(stdout).toContain('\\u001b[2J');
    for (const text of ['\u001b', '\u009b', '\u202e', '\nforged', 'hunter2'])
      expect(stdout).not.toContain(text);
  }
  expect(await jobs('show', 'j1')).toMatchObject({ code: 1, stderr: expect.stringContaining('No job "j1"') });
});

test('cancels a job, which then says so until it is deleted', async ({ app, jobs, redis }) => {
  const jid = await app.worker({ name: 'Webhook' }).performIn('1h');
  const { id } = await app.admin.hold({ selector: '*' });
  expect(JSON.parse((await jobs('cancel', jid, '--json')).stdout)).toEqual({ jid });
  expect((await jobs('show', jid)).stdout).toMatch(
    new RegExp(`Why +It was cancelled.*\\n +Rule ${id} will hold it`),
  );
  await app.admin.delete(jid);
  expect(await redis.exists('yardmaster:cancelled')).toBe(0);
});

test('does not say "cancelled" of what has ended or never was', async ({ app, jobs, redis }) => {
  await fillSet(redis, 'dead', [job(1)]);
  const { id } = await app.batch({ jobs: [] });
  for (const jid of ['never-was', 'j1', id]) {
    const { code, stdout, stderr } = await jobs('cancel', jid);
    expect([code, stdout, stderr]).toEqual([1, '', expect.stringContaining('has ended')]);
  }
  expect(await redis.zrange('yardmaster:cancelled', 0, -1)).toEqual(['never-was', 'j1']);
});

test('says it of a job that a server drops before the search can find it', async ({ app, jobs }) => {
  const started = latch();
  const Long = app.worker({ name: 'Long', perform: (job) => started.open() ?? untilAborted(job) });
  const jid = await Long.performAsync();
  await app.start();
  await started;
  expect(await jobs('cancel', jid)).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Cancelled/) });
});

test('retries a group of failures', async ({ jobs, redis }) => {
  await fillSet(
    redis,
    'dead',
    jobsOf(5, (n) => ({ error_message: n ? `user ${n} not found` : 'other' })),
  );
  const [, id] = /^(\w+) +Webhook +0 +4 .*user \* not found$/m.exec((await jobs('failures')).stdout);
  expect((await jobs('retry', '--failure', id, '--rate', '1000/s')).stdout).toBe('Retried 4 jobs: 4 dead.\n');
  expect(await redis.llen('queue:default')).toBe(4);
});

test('deletes many jobs only with a filter and a yes', async ({ jobs, redis }) => {
  await fillSet(redis, 'schedule', jobsOf(3));
  const refused = (text) => ({ code: 2, stderr: expect.stringContaining(text) });
  expect(await jobs('delete', '--yes')).toMatchObject(refused('needs a filter'));
  expect(await jobs('delete', '', '--yes')).toMatchObject(refused('the jid must be'));
  expect(await jobs('delete', 'j1', '--dry-run')).toMatchObject(refused('A jid goes only with'));
  expect(await jobs('delete', '--all')).toMatchObject(
    refused('Would delete 3 jobs: 3 scheduled. There is no terminal'),
  );
  expect(await redis.zcard('schedule')).toBe(3);

  expect((await jobs('run-now', 'j0')).stdout).toBe('Enqueued j0 of Webhook, which was scheduled.\n');
  expect(JSON.parse((await jobs('delete', '--all', '--yes', '--json')).stdout).byState).toEqual({
    scheduled: 2,
    queued: 1,
  });
});

test('reports progress on standard error, and stops at Ctrl-C', async ({ project, redis }) => {
  await fillSet(redis, 'dead', jobsOf(1000));
  const child = await project
    .yardmaster(['jobs', 'retry', '--all', '--rate', '20/s', '--json'])
    .prints(/so far/);
  const { code, stdout } = await child.kill('SIGINT');
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    { complete: false, count: await redis.llen('queue:default') },
  ]);
});

test('pushes a job to where the servers route its worker', async ({ app, jobs, redis }) => {
  app.worker({ name: 'Urgent', urgency: 'high', retry: 3 });
  await app.start({ queues: ['default'] });
  const { jid } = JSON.parse((await jobs('push', 'Urgent', '[42, "acme"]', '--json')).stdout);
  expect(await redis.queued('alpha')).toMatchObject([{ jid, args: [42, 'acme'], routed: true, retry: 3 }]);

  expect(await jobs('push', 'Urgnet')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Did you mean "Urgent"'),
  });
  expect(await jobs('push', 'Urgent', '42')).toMatchObject({ code: 2 });
  expect(await jobs('push', 'Urgent', '[12345678901234567891]')).toMatchObject({ code: 1 });
  await jobs('push', 'RubyWorker', '--queue', 'ruby', '--in', '300');
  expect(await redis.inSet('schedule')).toMatchObject([{ class: 'RubyWorker', queue: 'ruby' }]);
  expect(await redis.llen('queue:alpha')).toBe(1);
});

test('flags may come before the name of a command', async ({ jobs, project, redis }) => {
  await fillQueue(
    redis,
    'default',
    jobsOf(3, () => ({ args: ['delete'] })),
  );
  expect((await jobs('--queue', 'default', 'backlog')).stdout).toContain('3 jobs.');
  const { stdout } = await project.yardmaster(['--json', 'jobs', '--state=queued', 'backlog']).exited;
  expect(JSON.parse(stdout).total).toBe(3);
  // The value of a flag is never taken for a command.
  expect((await jobs('--text', 'delete')).stdout.match(/^j\d/gm)).toHaveLength(3);
});
