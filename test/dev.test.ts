import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished } from 'vitest';
import { test } from './support/cli.js';

const NO_REDIS = { REDIS_URL: '' };

function jobs({ options = '', imports = '', perform = "job.log.info('performed')", after = '' } = {}) {
  return `
    import { Yardmaster } from 'yardmaster';
    ${imports}
    export const app = new Yardmaster({ ${options} });
    const Work = app.worker({ name: 'Work', async perform(job) { ${perform} } });
    ${after}`;
}

const dev = (project, env = NO_REDIS, flags = []) =>
  project.yardmaster(['dev', '-r', 'jobs.ts', ...flags], env);
const urlOf = (child) => /REDIS_URL=(redis:[^"]+)/.exec(child.stdout)[1];
const count = (child, text) => child.stdout.split(text).length - 1;
const redisPid = (project) => Number(readFileSync(join(project.dir, '.yardmaster/redis.pid'), 'utf8'));

function processes() {
  const lines = execFileSync('ps', ['-A', '-o', 'pid=,pgid=,stat='], { encoding: 'utf8' }).trim().split('\n');
  const rows = lines.map((line) => line.trim().split(/\s+/));
  return rows
    .filter(([, , state]) => !state.startsWith('Z'))
    .map(([pid, group]) => ({ pid: +pid, group: +group }));
}

/** A PATH that has only these programs. Each is `name: path`. */
function pathWith(project, programs) {
  const folder = join(project.dir, 'bin');
  mkdirSync(folder);
  for (const [name, path] of Object.entries(programs)) symlinkSync(path, join(folder, name));
  return folder;
}

describe('the private Redis', () => {
  test('keeps its jobs and its URL between runs, and stays out of git', async ({ project, newApp }) => {
    project.write({ 'jobs.ts': jobs() });
    const first = await dev(project, NO_REDIS, ['-q', 'alpha']).prints(/Serving/);
    const jid = await newApp({ redis: urlOf(first) }).push({ worker: 'Work', args: [] });
    expect(await first.kill('SIGINT')).toMatchObject({ code: 0, stderr: '' });

    const second = await dev(project).prints(/performed/);
    expect(second.logs).toContainEqual(expect.objectContaining({ msg: 'performed', jid }));
    expect(urlOf(second)).toBe(urlOf(first));
    const git = (...args) => execFileSync('git', args, { cwd: project.dir, encoding: 'utf8', stdio: 'pipe' });
    git('init');
    expect(git('status', '--short')).toMatch(/jobs\.ts/);
    expect(git('status', '--short')).not.toMatch(/\.yardmaster/);
  });

  test('moves when its port is taken, and gets the jobs enqueued while the app loads', async ({
    project,
  }) => {
    const squatter = createServer().listen(0, '127.0.0.1');
    onTestFinished(() => squatter.close());
    await once(squatter, 'listening');
    const taken = `redis://127.0.0.1:${squatter.address().port}`;
    project.write({ '.yardmaster/url': taken, 'jobs.ts': jobs({ after: 'await Work.performAsync();' }) });

    expect(urlOf(await dev(project).prints(/performed/))).not.toBe(taken);
  });

  test('is not shared with a second dev in the same folder', async ({ project }) => {
    project.write({ 'jobs.ts': jobs() });
    const first = await dev(project).prints(/Serving/);
    const pid = redisPid(project);

    const { code, stderr } = await dev(project).exited;
    expect(code).toBe(1);
    expect(stderr).toMatch(
      `Another "yardmaster dev" is using .yardmaster/. Stop it, or share its Redis with --redis ${urlOf(first)}`,
    );
    expect(redisPid(project)).toBe(pid);
  });

  test('starts after a power cut left its lock behind', async ({ project }) => {
    const gone = project.node(['-e', '']);
    await gone.exited;
    project.write({ 'jobs.ts': jobs(), '.yardmaster/redis.pid': String(gone.process.pid) });
    await dev(project).prints(/Serving/);
  });

  test('ends dev when it dies', async ({ project }) => {
    project.write({ 'jobs.ts': jobs() });
    const server = await dev(project).prints(/Serving/);
    process.kill(redisPid(project), 'SIGKILL');
    expect(await server.exited).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/private Redis has stopped/),
    });
  });

  test('can be Valkey', async ({ project }) => {
    const program = execFileSync('which', [process.env.REDIS_SERVER], { encoding: 'utf8' }).trim();
    project.write({ 'jobs.ts': jobs() });
    await dev(project, { ...NO_REDIS, PATH: pathWith(project, { 'valkey-server': program }) }).prints(
      /Serving/,
    );
  });

  test('comes with the command that installs it, if it is missing', async ({ project }) => {
    project.write({ 'jobs.ts': jobs(), 'not-a-program': '' });
    const PATH = pathWith(project, { 'apt-get': join(project.dir, 'not-a-program') });
    const { code, stderr } = await dev(project, { ...NO_REDIS, PATH }).exited;
    expect(code).toBe(1);
    expect(stderr).toMatch(/apt-get install -y redis-server/);
  });

  test.for(['a flag', 'REDIS_URL', 'the config file', 'the app'])(
    'is not started if %s names a Redis',
    async (source, { project, redisServer: { url }, app }) => {
      const options = { 'the config file': "configFile: 'jobs.yml'", 'the app': `redis: '${url}'` }[source];
      project.write({ 'jobs.ts': jobs({ options }), 'jobs.yml': `redis: ${url}` });
      await app.push({ worker: 'Work', args: [] });

      const env = source === 'REDIS_URL' ? {} : NO_REDIS;
      await dev(project, env, source === 'a flag' ? ['--redis', url] : []).prints(/performed/);
      expect(existsSync(join(project.dir, '.yardmaster'))).toBe(false);
    },
  );
});

describe('the server', () => {
  test('restarts when a file that the app imports is saved, however that is done', async ({ project }) => {
    project.write({
      'app/jobs.ts': jobs({
        imports:
          "import { a } from '../shared/a.js'; import { b } from '../shared/b.mjs'; import c from './c.json';",
        after: "console.log(['loaded', a, b, c].join(' '));",
      }),
      'shared/a.ts': 'export const a: number = 1;',
      'shared/b.mjs': "export { b } from './deep/b.mjs';",
      'shared/deep/b.mjs': 'export const b = 1;',
      'app/c.json': '[1]',
    });
    const server = project.yardmaster(['dev', '-r', 'app/jobs.ts']);
    await server.prints(/loaded 1 1 1\n.*Serving/s);

    for (const version of [2, 3]) {
      project.write({ 'shared/a.ts~': `export const a: number = ${version};` });
      renameSync(join(project.dir, 'shared/a.ts~'), join(project.dir, 'shared/a.ts'));
      await server.prints(new RegExp(`loaded ${version} 1 1`));
    }
    project.write({ 'shared/deep/b.mjs': 'export const b = 2;' });
    await server.prints(/loaded 3 2 1/);
    project.write({ 'app/c.json': '[2]' });
    await server.prints(/loaded 3 2 2/);
  });

  test("restarts for a new file in the app's folder, and for the config file", async ({ project }) => {
    project.write({
      'app/jobs.ts': jobs({ options: "configFile: 'jobs.yml'" }),
      'jobs.yml': 'concurrency: 3',
    });
    const server = await project.yardmaster(['dev', '-r', 'app']).prints(/"concurrency":3/);
    project.write({ 'jobs.yml': 'concurrency: 4' });
    await server.prints(/"concurrency":4/);
    project.write({ 'app/more/new.ts': "console.log('the new file');" });
    await server.prints(/the new file/);
  });

  test('waits for the cure of a syntax error or a missing file', async ({ project }) => {
    project.write({
      'app/jobs.ts': jobs({ imports: "import '../shared/part.js';" }),
      'shared/part.ts': 'const = 1;',
    });
    const server = await project.yardmaster(['dev', '-r', 'app/jobs.ts']).prints(/Waiting for a file/);
    expect(server.stderr).toMatch(/shared\/part\.ts:1: ParseError/);

    project.write({ 'shared/part.ts': "import './lib/later.js';" });
    await expect.poll(() => count(server, 'Waiting for a file')).toBe(2);
    project.write({ 'shared/lib/later.ts': 'export {};' });
    await server.prints(/Serving/);
  });

  test('does not restart for files that jobs write', async ({ project, app }) => {
    project.write({
      'jobs.ts': jobs({
        imports: "import { writeFileSync } from 'node:fs';",
        perform: "for (const name of ['out.js', 'out.json', 'out.log']) writeFileSync(name, '1');",
        after: "app.on('heartbeat', () => console.log('beat'));",
        options: "lease: '2s'",
      }),
    });
    const server = await dev(project, {}, ['-v']).prints(/Serving/);
    await app.push({ worker: 'Work', args: [] });
    await expect.poll(() => existsSync(join(project.dir, 'out.log'))).toBe(true);
    // Three beats outlast several looks at the files.
    const beats = count(server, 'beat');
    await expect.poll(() => count(server, 'beat')).toBeGreaterThan(beats + 2);

    writeFileSync(join(project.dir, 'jobs.ts'), jobs());
    await server.prints(/Restarting/);
    expect(server.logs.find(({ msg }) => msg.startsWith('Restarting')).msg).toBe(
      'Restarting, as jobs.ts changed',
    );
  });

  test('restarts even if a job has blocked it', async ({ project, app }) => {
    project.write({
      'jobs.ts': jobs({
        perform: "job.log.info('blocking'); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);",
      }),
    });
    await app.push({ worker: 'Work', args: [] });
    const server = await dev(project, {}, ['-t', '0.1']).prints(/blocking/);
    project.write({ 'jobs.ts': jobs() });
    await expect.poll(() => count(server, 'Serving')).toBe(2);
  });

  test('is refused a wrong path or flag at once', async ({ project }) => {
    expect(await dev(project).exited).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/jobs.ts does not exist/),
    });
    expect(await dev(project, NO_REDIS, ['-c', '0']).exited).toMatchObject({ code: 2 });
  });
});

test.for([
  ['dev', 'SIGINT'],
  ['dev', 'SIGHUP'],
  ['dev', 'SIGKILL'],
  ['its supervisor', 'SIGKILL'],
])('no process is left after %s gets %s', async ([target, signal], { project }) => {
  project.write({
    'jobs.ts': jobs({
      imports: "import { spawn } from 'node:child_process';",
      perform: "spawn('sleep', ['60']); job.log.info('started'); await new Promise(() => {});",
      after: 'await Work.performAsync();',
    }),
  });
  const server = await dev(project, NO_REDIS, ['-t', '0.1']).prints(/"started"/);
  const { group } = processes().find(({ pid }) => pid === redisPid(project));
  const members = () => processes().filter((process) => process.group === group);
  // The supervisor, Redis, the server, and the job's own child.
  expect(members()).toHaveLength(4);

  process.kill(target === 'dev' ? server.process.pid : group, signal);
  await server.exited;
  await expect.poll(members).toEqual([]);
  if (target === 'dev') expect(server.stdout).toMatch(/Returned 1 unfinished job/);
});
