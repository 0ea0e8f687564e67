import { execFile } from 'node:child_process';
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { afterAll, beforeAll, describe, expect } from 'vitest';
import { ROOT, test } from './support/cli.js';

const INSTALL_TIMEOUT = 240_000;
const NOT_COPIED = /^(node_modules|dist|\.git)$/;
const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

let folder;
let tarball;

async function succeed(cwd, program, ...args) {
  const env = { ...process.env, npm_config_prefer_offline: 'true', npm_config_audit: 'false' };
  const result = await promisify(execFile)(program, args, { cwd, env }).catch((error) => error);
  expect(result.code ?? 0, result.stdout + result.stderr).toBe(0);
  return result.stdout;
}

const tool = (name) => join(ROOT, 'node_modules/.bin', name);

// Packing builds, which would delete dist/ under the other tests. So all of this works on a copy.
beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'yardmaster-package-'));
  const copy = join(folder, 'repository');
  for (const name of readdirSync(ROOT).filter((name) => !NOT_COPIED.test(name)))
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  const git = (...args) =>
    succeed(copy, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args);
  await git('init');
  await git('add', '.');
  await git('commit', '--no-gpg-sign', '-m', 'Copy');

  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  await succeed(copy, 'npm', 'pack', '--pack-destination', folder);
  tarball = join(folder, `yardmaster-${version}.tgz`);
}, INSTALL_TIMEOUT);

afterAll(() => rmSync(folder, { recursive: true }));

test('the tarball passes publint and attw', async () => {
  await succeed(folder, tool('publint'), 'run', tarball, '--strict');
  await succeed(folder, tool('attw'), tarball, '--profile', 'esm-only');
});

describe.for(['a tarball', 'a git URL'])('installed from %s', (source) => {
  let consumer;
  const write = (name, text) => writeFileSync(join(consumer, name), text);

  beforeAll(async () => {
    consumer = join(folder, source.replaceAll(' ', '-'));
    mkdirSync(consumer);
    write('package.json', '{}');
    await succeed(
      consumer,
      'npm',
      'install',
      source === 'a tarball' ? tarball : `git+file://${folder}/repository`,
    );
  }, INSTALL_TIMEOUT);

  test("the command has the package's version", async () => {
    expect(await succeed(consumer, 'node_modules/.bin/yardmaster', '--version')).toBe(`${version}\n`);
  });

  test.for(['module', 'commonjs'])(
    'a project of type %s compiles, enqueues and runs jobs',
    async (type, { project }) => {
      const typeRoots = [join(ROOT, 'node_modules/@types')];
      const compilerOptions = {
        strict: true,
        skipLibCheck: false,
        module: 'node20',
        types: ['node'],
        typeRoots,
      };
      write('package.json', JSON.stringify({ type }));
      write(
        'tsconfig.json',
        JSON.stringify({
          compilerOptions: { ...compilerOptions, declaration: true, outDir: type },
          include: ['*.ts'],
        }),
      );
      write(
        'jobs.ts',
        `import { Yardmaster } from 'yardmaster';
      export const app = new Yardmaster();
      export const Greet = app.worker({
        name: 'Greet',
        perform: (job, name: string) => job.log.info('Hello, ' + name),
      });`,
      );
      write(
        'enqueue.ts',
        `import { Greet } from './jobs.js';
      Greet.performAsync('world');
      // @ts-expect-error
      export const wrong = () => Greet.performAsync(1);`,
      );
      write(
        'captured.ts',
        `import { captureJobs } from 'yardmaster/testing';
      import { dashboard } from 'yardmaster/web';
      import { app, Greet } from './jobs.js';
      dashboard(app, { auth: 'none' });
      captureJobs(app).run(Greet, 'test');`,
      );
      await succeed(consumer, tool('tsc'));
      expect(await succeed(consumer, process.execPath, join(type, 'captured.js'))).toMatch(/Hello, test/);
      expect(readFileSync(join(consumer, type, 'jobs.js'), 'utf8')).toMatch(
        type === 'module' ? /^import /m : /require\(/,
      );

      expect(await project.node([join(consumer, type, 'enqueue.js')]).exited).toMatchObject({
        code: 0,
        stderr: '',
      });
      const command = join(consumer, 'node_modules/.bin/yardmaster');
      await project.node([command, 'run', '-r', join(consumer, 'jobs.ts')]).prints(/Hello, world/);
    },
  );
});

test.for(['esm', 'cjs'])(
  'an app bundled and minified as %s runs jobs, and beats while blocked',
  async (format, { project, redis }) => {
    project.write({
      'main.js': `
      import { existsSync } from 'node:fs';
      import { Yardmaster } from 'yardmaster';
      const app = new Yardmaster({ lease: '1s' });
      const Block = app.worker({
        name: 'Block',
        perform() {
          console.log('blocking');
          while (!existsSync('go')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
          app.close();
        },
      });
      app.start().then(() => Block.performAsync());`,
    });
    const outfile = join(project.dir, format === 'esm' ? 'bundle.mjs' : 'bundle.cjs');
    const js = "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);";
    const { warnings } = await build({
      entryPoints: [join(project.dir, 'main.js')],
      outfile,
      format,
      bundle: true,
      minify: true,
      platform: 'node',
      // Job threads look for their entry point this way, and do without it in a bundle.
      logOverride: { 'empty-import-meta': 'silent' },
      banner: format === 'esm' ? { js } : {},
    });
    expect(warnings).toEqual([]);
    rmSync(join(project.dir, 'node_modules'), { recursive: true });

    const bundle = await project.node([outfile]).prints(/blocking/);
    const [identity] = await redis.smembers('processes');
    const lastBeat = async () => Number(await redis.hget(identity, 'beat'));
    const before = await lastBeat();
    await expect.poll(lastBeat).toBeGreaterThan(before);
    project.write({ go: '' });

    expect(await bundle.exited).toMatchObject({ code: 0, stderr: '' });
    expect(await redis.get('stat:processed')).toBe('1');
  },
);

test('a script that only enqueues loads no command or server, and exits by itself', async ({
  project,
  redis,
}) => {
  project.write({
    'enqueue.js': `
      import { Session } from 'node:inspector';
      import { Yardmaster } from 'yardmaster';
      await new Yardmaster().push({ worker: 'Work', args: [] });

      const loaded = [];
      const session = new Session();
      session.connect();
      session.on('Debugger.scriptParsed', ({ params }) => loaded.push(params.url));
      session.post('Debugger.enable');
      // A timer or socket that still held the process would let this one fire.
      setTimeout(() => process.exit(1), 500).unref();
      console.error(loaded.filter((url) => /dist|node_modules/.test(url)).join('\\n'));`,
  });
  const { code, stderr: loaded } = await project.node(['enqueue.js']).exited;

  expect(code).toBe(0);
  expect(await redis.queued('default')).toHaveLength(1);
  expect(loaded).toMatch(/dist\/client\/client\.js/);
  expect(loaded).not.toMatch(
    /dist\/(cli|web|loader|testing)\/|launcher\.js|node_modules\/(commander|jiti|hono)\//,
  );
});
