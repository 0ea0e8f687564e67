import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect } from 'vitest';
import { CLI, test } from './support/cli.js';

const appWith = (perform, options = '') => `
  import { execSync } from 'node:child_process';
  import { Yardmaster } from 'yardmaster';
  export const app = new Yardmaster({ ${options} });
  const flood = (job, lines, size = 10_000) => {
    for (let n = 0; n < lines; n++) job.log.info('line', { n, text: 'x'.repeat(size) });
  };
  app.worker({ name: 'Job', retry: 0, async perform(job, arg) { ${perform} } });`;
const THREAD = 'capsules: { default: { threads: true, concurrency: 1 } }';
/** It leaves the output in blocking mode. */
const INHERIT = "execSync('true', { stdio: 'inherit' });";

const push = (app, arg = 0, more = {}) => app.push({ worker: 'Job', args: [arg], retry: 0, ...more });
const processed = (redis, count) => expect.poll(() => redis.get('stat:processed')).toBe(String(count));
const written = (logs) => logs.filter(({ msg }) => msg === 'line').length;
const dropped = (logs) => logs.reduce((sum, line) => sum + (line.dropped ?? 0), 0);

describe('a reader that stalls', () => {
  test('stops no job, and is told how many lines it missed', async ({ app, project, redis }) => {
    project.write({ 'jobs.js': appWith(`${INHERIT} flood(job, 3000);`) });
    const server = await project.serve(['-r', 'jobs.js']);
    server.process.stdout.pause();
    await push(app);
    await processed(redis, 1).finally(() => server.process.stdout.resume());

    await server.prints(/Dropped \d+ log lines.*\n/);
    const { logs } = server;
    expect(written(logs) + dropped(logs)).toBe(3000);
  });

  test('does not keep the command from exiting', async ({ app, project, redis }) => {
    project.write({ 'jobs.js': appWith(`${INHERIT} flood(job, 200);`) });
    const server = await project.serve(['-r', 'jobs.js']);
    server.process.stdout.pause();
    await push(app);
    await processed(redis, 1);

    server.process.kill('SIGTERM');
    expect(await once(server.process, 'exit')).toEqual([0, null]);
    await server.prints(/Dropped \d+ log lines/);
  });

  test('stops neither the heartbeat nor maxStall', async ({ app, project }) => {
    const perform = `flood(job, 200); ${INHERIT} for (;;);`;
    project.write({ 'jobs.js': appWith(perform, "lease: '1s', maxStall: '1s'") });
    const server = await project.serve(['-r', 'jobs.js']);
    server.process.stdout.pause();
    await push(app);

    expect(await once(server.process, 'exit')).toEqual([null, 'SIGKILL']);
  });

  test.runIf(process.platform === 'linux')(
    'on a terminal stops no job and no heartbeat',
    async ({ app, project, redis, skip, onTestFinished }) => {
      skip(spawnSync('script', ['--version']).status !== 0, 'This system has no script command.');
      const perform = 'flood(job, 200); while (arg);';
      project.write({ 'jobs.js': appWith(perform, "lease: '1s', maxStall: '1s'") });
      const command = `exec ${process.execPath} ${CLI} run -r jobs.js`;
      const terminal = spawn('script', ['-qec', command, '/dev/null'], {
        cwd: project.dir,
        env: project.env,
      });
      onTestFinished(() => void terminal.kill('SIGKILL'));
      // Ctrl-S.
      terminal.stdin.write('\x13');
      await push(app);
      await processed(redis, 1);

      await push(app, 1);
      expect(await once(terminal, 'exit')).toEqual([137, null]);
    },
  );
});

test('a reader that leaves does not end an embedded host', async ({ app, project, redis }) => {
  const host = "await app.start({ require: import.meta.url }); process.on('SIGTERM', () => app.close());";
  project.write({ 'host.js': appWith("flood(job, 3); console.log('a');", THREAD) + host });
  const child = await project.node(['host.js']).prints(/Serving/);
  child.process.stdout.destroy();
  for (const count of [1, 2, 3]) {
    await push(app);
    await processed(redis, count);
  }
  expect(await child.kill('SIGTERM')).toMatchObject({ code: 0, stderr: '' });
});

test.for([
  ['exits', 500, 'process.exit(3)'],
  ['crashes', 500, "setTimeout(() => { throw new Error('stray'); })"],
  ['kills its process', 5, "process.kill(process.pid, 'SIGKILL')"],
])('lines survive a job that then %s', async ([, lines, ending], { app, project }) => {
  project.write({ 'jobs.js': appWith(`flood(job, ${lines}); ${ending};`) });
  await push(app);
  const server = project.yardmaster(['run', '-r', 'jobs.js']);
  await server.exited;
  expect(written(server.logs)).toBe(lines);
});

test("the lines of a cluster's children stay whole on a full pipe", async ({
  app,
  project,
  redis,
  onTestFinished,
}) => {
  project.write({ 'jobs.js': appWith('flood(job, 100);') });
  spawnSync('mkfifo', ['pipe'], { cwd: project.dir });
  const reader = spawn('cat', ['pipe'], { cwd: project.dir });
  const command = `exec ${process.execPath} ${CLI} cluster -r jobs.js one two >pipe`;
  const cluster = spawn('sh', ['-c', command], { cwd: project.dir, env: project.env });
  onTestFinished(() => void cluster.kill());
  for (const queue of ['one', 'two']) await push(app, 0, { queue });
  await processed(redis, 2);

  cluster.kill();
  const lines = (await reader.stdout.setEncoding('utf8').toArray()).join('').trim().split('\n');
  expect(written(lines.map((line) => JSON.parse(line)))).toBe(200);
});

test('a line is bounded, and keeps its jid and the frames of its error', async ({ app, project }) => {
  const perform = `
    const wide = Object.fromEntries(Array.from({ length: 50 }, (_, n) => [n + 'th', '\\0'.repeat(1e5)]));
    job.log.info('y'.repeat(1e6), { ...wide, list: Array(1e6).fill(wide), bytes: Buffer.alloc(1e6) });
    throw new Error('z'.repeat(1e6));`;
  project.write({ 'jobs.js': appWith(perform) });
  const jid = await push(app);
  const server = await project.yardmaster(['run', '-r', 'jobs.js']).prints(/Failed.*\n/);

  for (const line of server.stdout.split('\n')) expect(line.length).toBeLessThanOrEqual(32 * 1024);
  expect(server.logs.filter((line) => line.jid === jid)).toMatchObject([
    { msg: expect.stringMatching(/^y+…$/) },
    { error: { stack: expect.stringContaining('jobs.js') } },
  ]);
});

describe('a thread that is ended', () => {
  test('has lost nothing that it wrote', async ({ app, project }) => {
    const perform = `
      for (let n = 0; n < 3; n++) { console.log('out', n); process.stderr.write(Buffer.from('err ' + n + '\\n')); }
      flood(job, 500);
      for (;;);`;
    project.write({ 'jobs.js': appWith(perform, THREAD) });
    await push(app);
    const server = await project.serve(['-r', 'jobs.js', '-t', '0']);
    await server.prints(/"n":499/);

    const { stdout, stderr } = await server.kill('SIGTERM');
    expect(stdout).toContain('out 0\nout 1\nout 2\n');
    expect(stderr).toBe('err 0\nerr 1\nerr 2\n');
    expect(written(server.logs)).toBe(500);
  });
});

test('a thread that logs while its server is blocked has its lines counted, not kept', async ({
  app,
  project,
}) => {
  const blocker = `
    import { existsSync, writeFileSync } from 'node:fs';
    app.worker({ name: 'Block', queue: 'main', perform() { writeFileSync('blocked', ''); while (!existsSync('done')); } });`;
  const perform =
    "job.log.info('begun'); while (!existsSync('blocked')); flood(job, 500); writeFileSync('done', '');";
  const capsules = "capsules: { default: { threads: true, concurrency: 1 }, main: { queues: ['main'] } }";
  project.write({ 'jobs.js': appWith(perform, capsules) + blocker });
  await push(app);
  const server = await project.yardmaster(['run', '-r', 'jobs.js']).prints(/begun/);
  await app.push({ worker: 'Block', queue: 'main' });

  await server.prints(/Dropped \d+ log lines of a job thread/);
  await expect.poll(() => written(server.logs) + dropped(server.logs)).toBe(500);
});

test("an app's own logger gets no secret, from a message, field, context or error", async ({ app, logs }) => {
  const Job = app.worker({
    name: 'Job',
    perform(job) {
      const loop = { at: new Date(0), error: new Error('token=hunter2') };
      job.log.info('calling https://ann:hunter2@a.test', {
        loop: Object.assign(loop, { loop }),
        pwd: 'hunter2',
      });
      throw { status: 401, headers: { authorization: 'hunter2' }, cause: new Error('Cookie: sid=hunter2') };
    },
  });
  await app.withContext({ apiKey: 'hunter2' }, () => Job.performAsync());
  await app.start();

  await expect
    .poll(() => logs.filter(({ jid }) => jid))
    .toMatchObject([
      { apiKey: '[masked]', loop: { at: new Date(0), error: { name: 'Error' }, loop: '[Circular]' } },
      { error: { message: expect.stringContaining('401'), cause: { message: 'Cookie: [masked]' } } },
    ]);
  expect(JSON.stringify(logs)).not.toContain('hunter2');
});

test('a logger that rejects stops nothing', async ({ app, project, redis }) => {
  const logger =
    "logger: Object.fromEntries(['debug', 'info', 'warn', 'error'].map((level) => [level, broken]))";
  const broken = "async function broken() { throw new Error('down'); }";
  project.write({ 'jobs.js': appWith('flood(job, 1);', logger) + broken });
  await push(app);
  const server = project.yardmaster(['run', '-r', 'jobs.js']);
  await processed(redis, 1);
  expect(await server.kill('SIGTERM')).toMatchObject({ code: 0 });
});

test("the command's own failure is masked, and shows its cause", async ({ project }) => {
  const startup =
    "app.on('startup', () => { throw new Error('pg://a:hunter2@db', { cause: new Error('deeper') }); });";
  project.write({ 'jobs.js': appWith('') + startup });
  const { code, stderr } = await project.yardmaster(['run', '-r', 'jobs.js']).exited;
  expect(code).toBe(1);
  expect(stderr).toMatch(/a:\[masked\]@db.*Caused by: Error: deeper/s);
  expect(stderr).not.toContain('hunter2');
});
