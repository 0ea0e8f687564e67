import { describe, expect } from 'vitest';
import { test } from './support/cli.js';

const IMPORT = "import { Yardmaster } from 'yardmaster';";
const REQUIRE = "const { Yardmaster } = require('yardmaster');";
const WORK = "{ name: 'Work', perform: (job) => job.log.info('performed') }";

function jobs({ options = '', perform = "job.log.info('performed')", after = '' } = {}) {
  return {
    'jobs.ts': `${IMPORT}
      export const app = new Yardmaster({ ${options} });
      app.worker({ name: 'Work', async perform(job, secret) { ${perform} } });
      ${after}`,
  };
}

/** Code that waits until the test writes the file `go`. */
const WAIT = `console.log('waiting');
  const { existsSync } = await import('node:fs');
  while (!existsSync('go')) await new Promise((resolve) => setTimeout(resolve, 10));`;

const enqueue = (app, ...args) => app.push({ worker: 'Work', args });
const messages = (server) => server.logs.map(({ msg }) => msg);

describe.for(['module', 'commonjs'])('in a project of type %s, -r loads', (type) => {
  const plain = type === 'module' ? `${IMPORT} export const Work =` : `${REQUIRE} exports.Work =`;

  test.for([
    [
      'JavaScript that exports only a worker',
      'jobs.js',
      { 'jobs.js': `${plain} new Yardmaster().worker(${WORK});` },
    ],
    [
      'CommonJS that exports the app itself',
      'jobs.cjs',
      { 'jobs.cjs': `${REQUIRE} module.exports = new Yardmaster(); module.exports.worker(${WORK});` },
    ],
    [
      'a folder of TypeScript with path aliases, less its tests',
      'src/workers',
      {
        'tsconfig.json': '{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }',
        'src/app.ts': `${IMPORT} enum Tag { A = 'a' } export default new Yardmaster({ tag: Tag.A });`,
        'src/workers/deep/work.ts': `import app from '@/app'; export const Work = app.worker(${WORK});`,
        'src/workers/other.tsx': "import app from '../app.js'; app.worker({ name: 'Other' });",
        'src/workers/work.test.ts': "throw new Error('a test was loaded');",
        'src/workers/__mocks__/work.ts': "throw new Error('a mock was loaded');",
      },
    ],
  ])('%s', async ([, path, files], { project, app }) => {
    project.write({ 'package.json': JSON.stringify({ type }), ...files });
    await enqueue(app);
    await project.yardmaster(['run', '-r', path]).prints(/performed/);
  });
});

describe('flags', () => {
  test('win over options in code', async ({ project, redisServer, redis, newApp }) => {
    const options = `redis: 'unix://${project.dir}/none.sock', prefix: 'code:', concurrency: 7, queues: ['echo'],
      tag: 'code', verbose: false, shutdownTimeout: '1h'`;
    project.write(jobs({ options, perform: `if (secret) { ${WAIT} }` }));
    const flags = `--redis ${redisServer.url} --prefix flag: -c 3 -q beta,2 -q default -g flag -v -t 0.1 --json`;
    const server = await project.serve(['-r', 'jobs.ts', ...flags.split(' ')]);

    const [identity] = await redis.smembers('flag:processes');
    const info = JSON.parse(await redis.hget(`flag:${identity}`, 'info'));
    expect(info).toMatchObject({ tag: 'flag', concurrency: 3, queues: ['beta', 'default'] });

    const app = newApp({ prefix: 'flag:' });
    await server.prints(await enqueue(app));
    await enqueue(app, true);
    await server.prints(/waiting/);
    expect(await server.kill('SIGTERM')).toMatchObject({ code: 0 });
    expect(await redis.llen('flag:queue:default')).toBe(1);
  });

  test('-C and -e pick a section of a file, which can name the app', async ({ project }) => {
    project.write({ ...jobs(), 'jobs.yml': 'require: jobs.ts\nconcurrency: 2\nstaging:\n  concurrency: 4' });
    const server = await project.serve(['-C', 'jobs.yml', '-e', 'staging']);
    expect(server.logs[0]).toMatchObject({ concurrency: 4 });
  });
});

describe('a mistake gets a message and no stack', () => {
  const APP = `${IMPORT}\nexport const app = new Yardmaster();\n`;
  const files = {
    ...jobs(),
    'syntax.ts': `${APP}const = 1;`,
    'missing.ts': `${APP}import './nowhere.js';`,
    'entry.ts': "import './definition.js';",
    'definition.ts': `${APP}interface Removed {\n}\napp.worker({ name: 'A', urgency: 'hihg' });`,
    'app.js': APP,
    'throws.js': "import { app } from './app.js';\napp.worker({ name: 'A' });\nnull.x;",
    'twice.js': `${APP}app.worker({ name: 'A' });\napp.worker({ name: 'A' });`,
    'none.ts': 'export const a = 1;',
    'two.ts': `${APP}export const other = new Yardmaster();`,
  };

  test.for([
    ['', 2, /Name the file or folder/],
    ['-r jobs.ts --concurency 3', 2, /Did you mean --concurrency/],
    ['-r jobs.ts -c many', 2, /--concurrency must be a whole number/],
    ['-r jobs.ts -t soon', 2, /--timeout/],
    ['-r jobs.ts -q alpha,x', 2, /--queue/],
    ['-r jobs.ts --redis secret@nowhere', 2, /--redis must be a URL/],
    ['-r job.ts', 1, /job.ts does not exist. Did you mean jobs.ts/],
    ['-r package.json', 1, /is not a TypeScript or JavaScript file/],
    ['-r jobs.ts -C none.yml', 1, /none.yml/],
    ['-r syntax.ts', 1, /syntax.ts:3: ParseError/],
    ['-r missing.ts', 1, /missing.ts: Cannot find module '.\/nowhere.js'/],
    ['-r entry.ts', 1, /definition.ts:5: Worker A: urgency cannot be "hihg"/],
    ['-r throws.js', 1, /throws.js:3: TypeError: Cannot read properties of null/],
    ['-r twice.js', 1, /twice.js:4: Worker A is defined twice/],
    ['-r none.ts', 1, /exports no app and no worker/],
    ['-r two.ts', 1, /exports 2 apps/],
    ['-r jobs.ts --redis unix://none.sock', 1, /Redis at none.sock has been unavailable/],
  ])('run %s', async ([flags, code, message], { project }) => {
    project.write(files);
    const result = await project.yardmaster(['run', ...flags.split(' ').filter(Boolean)]).exited;
    expect(result).toMatchObject({ code, stderr: expect.stringMatching(message) });
    expect(result.stderr).not.toMatch(/^\s+at |secret/m);
  });
});

describe('signals', () => {
  test.for(['SIGTERM', 'SIGINT', 'SIGHUP'])(
    '%s lets a running job finish',
    async (signal, { project, app, redis }) => {
      project.write(jobs({ perform: `${WAIT} job.log.info('finished');` }));
      await enqueue(app);
      const server = await project.yardmaster(['run', '-r', 'jobs.ts']).prints(/waiting/);
      server.kill(signal);
      await server.prints(/Quiet/);
      project.write({ go: '' });

      expect(await server.exited).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/finished/),
        stderr: '',
      });
      expect(await redis.queued('default')).toEqual([]);
      expect(await redis.smembers('processes')).toEqual([]);
    },
  );

  test('TTIN lists the running jobs, without their arguments', async ({ project, app }) => {
    project.write(jobs({ perform: WAIT }));
    const jid = await enqueue(app, 'hunter2');
    const server = await project.yardmaster(['run', '-r', 'jobs.ts']).prints(/waiting/);
    server.kill('SIGTTIN');
    await server.prints(/Running for/);
    expect(server.logs.at(-1)).toMatchObject({ jid, worker: 'Work', queue: 'default' });
    expect(server.stdout).not.toMatch(/hunter2/);
  });

  describe.for([
    ['the app loads', WAIT],
    ['a startup handler runs', `app.on('startup', async () => { ${WAIT} });`],
  ])('while %s', ([, after]) => {
    test('TERM ends the process at once', async ({ project }) => {
      project.write(jobs({ after }));
      const server = await project.yardmaster(['run', '-r', 'jobs.ts']).prints(/waiting/);
      expect(await server.kill('SIGTERM')).toMatchObject({ code: 0, stderr: '' });
    });

    test('TSTP keeps it from taking any job', async ({ project, app, redis }) => {
      project.write(jobs({ after: `process.on('SIGTSTP', () => console.log('heard')); ${after}` }));
      const jid = await enqueue(app);
      const server = await project.yardmaster(['run', '-r', 'jobs.ts']).prints(/waiting/);
      server.kill('SIGTTIN');
      server.kill('SIGTSTP');
      await server.prints(/heard/);
      project.write({ go: '' });
      await server.prints(/Quiet/);

      expect(await server.kill('SIGTERM')).toMatchObject({ code: 0 });
      expect(messages(server)).not.toContain('performed');
      expect(await redis.queued('default')).toMatchObject([{ jid }]);
    });
  });
});

describe('logs', () => {
  test('are JSON in a pipe, and show failures but not successes', async ({ project, app }) => {
    project.write(jobs({ perform: "if (secret) throw new Error('out of paper');" }));
    const [succeeds, fails] = [await enqueue(app), await enqueue(app, 'hunter2')];
    const server = await project.yardmaster(['run', '-r', 'jobs.ts']).prints(/out of paper/);
    const { stdout } = await server.kill('SIGTERM');

    expect(server.logs).toHaveLength(stdout.trim().split('\n').length);
    expect(stdout).toMatch(fails);
    expect(stdout).not.toMatch(new RegExp(`${succeeds}|hunter2`));
  });

  test('can lose their reader without harm', async ({ project, app, redis }) => {
    project.write(
      jobs({ perform: "job.log.info('a'); process.stdout.write('b'); process.stderr.write('c');" }),
    );
    const server = await project.serve(['-r', 'jobs.ts', '-v']);
    server.process.stdout.destroy();
    server.process.stderr.destroy();
    for (const processed of ['1', '2']) {
      await enqueue(app);
      await expect.poll(() => redis.get('stat:processed')).toBe(processed);
    }
    expect(await server.kill('SIGTERM')).toMatchObject({ code: 0 });
  });
});

test.for([
  ['an uncaught error', "setTimeout(() => { throw new Error('stray'); });"],
  ['an unhandled rejection', "Promise.reject('stray');"],
])(
  '%s is logged, running jobs finish, and the exit code is 1',
  async ([, stray], { project, app, redis }) => {
    project.write(jobs({ perform: `${stray} ${WAIT} job.log.info('finished');` }));
    await enqueue(app);
    const server = await project.yardmaster(['run', '-r', 'jobs.ts']).prints(/Quiet/);
    project.write({ go: '' });

    expect(await server.exited).toMatchObject({ code: 1 });
    expect(server.logs.find(({ level }) => level === 'error').error.message).toMatch(/stray/);
    expect(messages(server)).toContain('finished');
    expect(await redis.queued('default')).toEqual([]);
  },
);
