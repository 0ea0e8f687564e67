import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { describe, expect } from 'vitest';
import { test } from './support/cli.js';

const ONE_THREAD = '{ default: { threads: true, concurrency: 1 } }';

/** An app that prints what its handlers see, followed by `code`. */
const appWith = (code, capsules = ONE_THREAD) => `
  import { isMainThread, threadId } from 'node:worker_threads';
  import { Fatal, RetryLater, Yardmaster } from 'yardmaster';
  export const app = new Yardmaster({ capsules: ${capsules} });
  const show = (error) => error instanceof Error ? {
    ...error, name: error.name, message: error.message, code: error.code, class: error.constructor.name,
    isFatal: error instanceof Fatal, isTypeError: error instanceof TypeError,
    origin: /at .*jobs\\.\\w+:\\d+/.exec(error.stack)?.[0], cause: show(error.cause),
  } : error;
  const print = (msg, job, error) => console.log(JSON.stringify({ msg, worker: job?.worker, error: show(error) }));
  app.on('error', (error, { job }) => print('error', job, error));
  app.on('death', (job, error) => print('death', job, error));
  app.worker({ name: 'Ping', perform: (job) => job.log.info('pong', { threadId }) });
  ${code}`;

const said = (child, msg) => child.logs.filter((line) => line.msg === msg);
const hears = (child, msg, times = 1) => expect.poll(() => said(child, msg)).toHaveLength(times);
const push = (app, worker, ...args) => app.push({ worker, args, queue: 'default' });

describe.for([
  { where: 'on the main thread', threads: false },
  { where: 'in a thread', threads: true },
])('$where', ({ threads }) => {
  const capsules = (more = '') => `{ default: { threads: ${threads}, concurrency: 1, ${more} } }`;

  test('a job passes middleware and its schema, logs, and enqueues', async ({ project, redis }) => {
    const code = `
      app.useServer((job, next) => { job.log.info('outer', { isMainThread }); return next(); });
      const Next = app.worker({ name: 'Next', queue: 'elsewhere' });
      app.worker({
        name: 'Import',
        args: { '~standard': { validate: ([id]) => ({ value: [id + 1n] }) } },
        async perform(job, id: bigint) {
          const login = { password: 'hunter2', toJSON: () => 'hidden' };
          job.log.info('performed', { id: String(id), queue: job.queue, context: job.context, login, call() {} });
          await Next.performAsync('from a job');
          return () => 'a result that cannot be copied';
        },
      });`;
    const own = "middleware: [(job, next) => { job.log.info('inner'); return next(); }]";
    project.write({ 'jobs.ts': appWith(code, capsules(own)) });
    const json = '{"class":"Import","jid":"j1","args":[9007199254740993],"context":{"tenant":"acme"}}';
    await redis.lpush('queue:default', json);

    const server = await project.serve(['-r', 'jobs.ts']);
    await expect.poll(() => redis.queued('elsewhere')).toMatchObject([{ args: ['from a job'] }]);
    expect(await server.kill('SIGTERM')).toMatchObject({ code: 0, stderr: '' });

    expect(server.logs.filter(({ jid }) => jid === 'j1')).toMatchObject([
      { msg: 'outer', isMainThread: !threads, worker: 'Import' },
      { msg: 'inner' },
      { id: '9007199254740994', queue: 'default', context: { tenant: 'acme' }, login: 'hidden' },
    ]);
    expect(await redis.mget('stat:processed', 'stat:failed')).toEqual(['1', null]);
  });

  test('errors reach hooks and handlers whole, and decide the same fates', async ({
    app,
    project,
    redis,
  }) => {
    const code = `
      class Declined extends Error { code = 'E_DECLINED'; details = { status: 402 }; }
      class Hopeless extends Fatal {}
      const decline = () => { throw new Declined('no funds', { cause: new TypeError('deeper') }); };
      const retryIn = (attempt, error) => (error instanceof Declined ? '3h' : '1s');
      const retriesExhausted = (job, error) => job.log.info('exhausted', { real: error instanceof Declined });
      app.worker({ name: 'Retried', retryIn, perform: decline });
      app.worker({ name: 'Exhausted', retry: 0, retriesExhausted, perform: decline });
      app.worker({ name: 'Later', perform() { throw new RetryLater('2h'); } });
      app.worker({ name: 'Odd', retry: false, perform() { throw 'a string'; } });
      app.worker({ name: 'Doomed', perform() { throw new Hopeless('give up'); } });`;
    project.write({ 'jobs.js': appWith(code, capsules()) });
    for (const name of ['Retried', 'Later', 'Doomed']) await push(app, name);
    await app.worker({ name: 'Odd', retry: false }).performAsync();
    await app.worker({ name: 'Exhausted', retry: 0 }).performAsync();

    const server = await project.serve(['-r', 'jobs.js']);
    await hears(server, 'death', 3);

    const declined = {
      class: 'Declined',
      message: 'no funds',
      code: 'E_DECLINED',
      details: { status: 402 },
      origin: expect.stringContaining('decline'),
      cause: { name: 'TypeError', message: 'deeper', isTypeError: true },
    };
    const seenBy = (event) =>
      Object.fromEntries(said(server, event).map((line) => [line.worker, line.error]));
    const deaths = {
      Exhausted: declined,
      Odd: { name: 'NonError', message: 'a string' },
      Doomed: { name: 'Fatal', class: 'Hopeless', isFatal: true },
    };
    expect(seenBy('death')).toMatchObject(deaths);
    expect(seenBy('error')).toMatchObject({ ...deaths, Retried: declined });
    expect(said(server, 'exhausted')).toMatchObject([{ real: true }]);

    const hoursAway = async (set) =>
      Math.round(((await redis.zrange(set, 0, 0, 'WITHSCORES'))[1] - Date.now() / 1000) / 3600);
    expect([await hoursAway('retry'), await hoursAway('schedule')]).toEqual([3, 2]);
    expect(await redis.inSet('retry')).toMatchObject([{ error_class: 'Declined', retry_count: 0 }]);
    expect((await redis.inSet('dead')).map((job) => job.class).sort()).toEqual(['Doomed', 'Exhausted']);
  });

  test('shutdown aborts the signal with its reason, and returns the job', async ({ app, project, redis }) => {
    const code = `app.worker({ name: 'Wait', retriesExhausted: (job) => job.log.info('exhausted'), async perform(job) {
      job.log.info('waiting');
      await new Promise((resolve) => job.signal.addEventListener('abort', resolve));
      job.log.info('aborted', { code: job.signal.reason.code });
      throw new Fatal('too late to count');
    } });`;
    project.write({ 'jobs.js': appWith(code, capsules()) });
    const jid = await push(app, 'Wait');
    const server = await project.serve(['-r', 'jobs.js', '-t', '0']);
    await hears(server, 'waiting');

    expect(await server.kill('SIGTERM')).toMatchObject({ code: 0 });
    expect(said(server, 'aborted')).toMatchObject([{ code: 'SHUTDOWN' }]);
    expect(said(server, 'exhausted')).toEqual([]);
    expect(await redis.queued('default')).toMatchObject([{ jid }]);
  });
});

test('a thread that crashes, exits or runs out of memory fails only its own job', async ({
  app,
  project,
  redis,
}) => {
  const code = `
    const worker = (name, perform) => app.worker({ name, retryIn: () => '1h', perform });
    class Stray extends Error {}
    worker('Crash', () => new Promise(() => setTimeout(() => { throw new Stray('uncaught'); })));
    worker('Exit', () => process.exit(7));
    worker('Bloat', () => { for (let list = null; ; ) list = { list, filler: new Array(1000).fill(0) }; });
    worker('Neighbour', (job) => new Promise((resolve) => job.signal.addEventListener('abort', resolve)));`;
  project.write({ 'jobs.js': appWith(code, '{ default: { threads: true, concurrency: 2 } }') });
  for (const name of ['Neighbour', 'Crash', 'Exit', 'Bloat', 'Ping']) await push(app, name);

  const server = await project.serve(['-r', 'jobs.js', '-t', '0'], {
    NODE_OPTIONS: '--max-old-space-size=96',
  });
  await expect.poll(() => redis.get('stat:processed')).toBe('4');
  expect(await server.kill('SIGTERM')).toMatchObject({ code: 0 });

  const failed = (await redis.inSet('retry')).toSorted((a, b) => a.class.localeCompare(b.class));
  expect(failed).toMatchObject([
    { class: 'Bloat', retry_count: 0, error_message: expect.stringContaining('ran out of memory') },
    { class: 'Crash', retry_count: 0, error_class: 'Stray', error_message: 'uncaught' },
    { class: 'Exit', retry_count: 0, error_message: expect.stringContaining('exited with code 7') },
  ]);
  expect(said(server, 'error').map(({ worker }) => worker)).toEqual(['Crash', 'Exit', 'Bloat']);
  expect(await redis.queued('default')).toMatchObject([{ class: 'Neighbour' }]);
});

test('a rejection that one job leaves behind does not fail the next', async ({ app, project, redis }) => {
  const code = "app.worker({ name: 'Litter', perform() { Promise.reject(new Error('litter')); } });";
  project.write({ 'jobs.js': appWith(code) });
  for (const name of ['Ping', 'Ping', 'Ping', 'Litter', 'Ping']) await push(app, name);

  const server = await project.serve(['-r', 'jobs.js']);
  await hears(server, 'pong', 4);

  expect(said(server, 'error')).toMatchObject([{ error: { message: 'litter' } }]);
  expect(await redis.inSet('retry')).toEqual([]);
});

test.for([
  { litter: 'an uncaught error', code: "throw new Error('litter')", message: 'litter' },
  { litter: 'a rejection', code: "Promise.reject(new Error('litter'))", message: 'litter' },
  { litter: 'an exit', code: 'process.exit(7)', message: expect.stringContaining('code 7') },
])(
  "$litter from an earlier job's timer costs the running job nothing",
  async ({ code, message }, { app, project }) => {
    const workers = `
    let isInnocentRunning = false;
    app.worker({ name: 'Litter', perform() { setInterval(() => { if (isInnocentRunning) ${code}; }, 5); } });
    app.worker({ name: 'Innocent', timeout: '1m', async perform(job) {
      if (job.cursor) return [job.cursor, job.attempt];
      await job.checkpoint('halfway');
      isInnocentRunning = true;
      await new Promise(() => {});
    } });`;
    project.write({ 'jobs.js': appWith(workers) });
    const Innocent = app.worker({ name: 'Innocent', retry: false, keepResult: true });
    await push(app, 'Litter');
    const jid = await Innocent.performAsync();
    const server = await project.serve(['-r', 'jobs.js']);

    expect(await Innocent.result(jid)).toEqual(['halfway', 1]);
    await hears(server, 'error');
    expect(said(server, 'error')).toEqual([{ msg: 'error', error: expect.objectContaining({ message }) }]);
  },
);

test("a job that throws from an earlier job's callback is still charged", async ({ app, project, redis }) => {
  const code = `
    const pool = [];
    let timer;
    const lend = (callback) => { pool.push(callback); timer ??= setInterval(() => pool.shift()?.(), 5); };
    app.worker({ name: 'First', perform: () => new Promise(lend) });
    app.worker({ name: 'Guilty', perform: () => new Promise(() => lend(() => { throw new Error('mine'); })) });`;
  project.write({ 'jobs.js': appWith(code) });
  for (const name of ['First', 'Guilty']) await push(app, name);
  await project.serve(['-r', 'jobs.js']);

  await expect.poll(() => redis.inSet('retry')).toMatchObject([{ class: 'Guilty', retry_count: 0 }]);
});

test.for(['running', 'timed out'])(
  'the command ends although a %s job is stuck in a native call',
  async (state, { app, project, redis }) => {
    const code = `
      import { execSync } from 'node:child_process';
      if (isMainThread) process.on('exit', () => console.log('last words'));
      app.worker({ name: 'Stuck', perform(job) { job.log.info('stuck'); execSync('sleep 600'); } });`;
    project.write({ 'jobs.js': appWith(code) });
    const isRunning = state === 'running';
    await app.push({ worker: 'Stuck', timeout: isRunning ? '1h' : '500ms' });
    const server = await project.serve(['-r', 'jobs.js', '-t', '0']);
    await hears(server, isRunning ? 'stuck' : 'error');

    const { signal, stdout } = await server.kill('SIGTERM');
    expect(signal).toBe('SIGKILL');
    expect(stdout).toMatch(/Stopped.*stuck in a native call.*last words/s);
    expect(await (isRunning ? redis.queued('default') : redis.inSet('retry'))).toHaveLength(1);
  },
);

test('cron jobs run in threads, once for each tick', async ({ project }) => {
  const code = `
    const Beat = app.worker({ name: 'Beat', perform: (job) => job.log.info('beat', { isMainThread, tick: +job.tick }) });
    app.cron('beat', { schedule: '* * * * * *', overlap: true, job: Beat.job() });`;
  project.write({ 'jobs.js': appWith(code, '{ default: { threads: true, concurrency: 2 } }') });
  const server = await project.serve(['-r', 'jobs.js']);
  await expect.poll(() => said(server, 'beat').length).toBeGreaterThanOrEqual(3);

  const beats = said(server, 'beat');
  expect(beats.filter(({ isMainThread, tick }) => isMainThread || !(tick > 0) || tick % 1000)).toEqual([]);
  expect(new Set(beats.map(({ tick }) => tick)).size).toBe(beats.length);
});

test('a job is charged no attempt when the replacement thread cannot load', async ({
  app,
  project,
  redis,
}) => {
  const source = appWith("app.worker({ name: 'Exit', retry: false, perform: () => process.exit() });");
  project.write({ 'jobs.js': source });
  const server = await project.serve(['-r', 'jobs.js']);

  project.write({ 'jobs.js': 'throw new Error("half deployed");' });
  await app.worker({ name: 'Exit', retry: false }).performAsync();
  const jid = await push(app, 'Ping');
  await expect.poll(() => redis.inSet('retry')).toMatchObject([{ jid }]);
  expect((await redis.inSet('retry'))[0]).not.toHaveProperty('retry_count');
  await server.prints(/could not use .*half deployed/);

  project.write({ 'jobs.js': source });
  await push(app, 'Ping');
  await hears(server, 'pong');
});

test('busy loops leave the main capsule free, can see an abort, and end at shutdown', async ({
  app,
  project,
  redis,
}) => {
  const code = `
    app.worker({ name: 'Spin', queue: 'beta', perform(job, heeds) {
      job.log.info('about to');
      job.log.info('spinning');
      while (!(heeds && job.signal.aborted));
      job.log.info('heeded');
    } });
    const server = await app.start({ require: import.meta.url, shutdownTimeout: '0s' });
    // The process can end only if no thread is left.
    process.on('SIGTERM', () => app.close());`;
  project.write({ 'jobs.js': appWith(code, "{ cpu: { threads: true, concurrency: 2, queues: ['beta'] } }") });
  await app.worker({ name: 'Spin', queue: 'beta' }).performBulk([[true], [false]]);
  const host = project.node(['jobs.js']);
  await hears(host, 'spinning', 2);

  await push(app, 'Ping');
  await hears(host, 'pong');
  expect(said(host, 'pong')).toMatchObject([{ threadId: 0 }]);

  expect(await host.kill('SIGTERM')).toMatchObject({ code: 0, stderr: '' });
  expect(said(host, 'heeded')).toHaveLength(1);
  expect(await redis.queued('beta')).toHaveLength(2);
});

test('an enqueue that the last job did not wait for survives shutdown', async ({ app, project, redis }) => {
  const code = `
    app.useClient(async (job, next) => { await new Promise((done) => setTimeout(done, 50)); return next(); });
    const Next = app.worker({ name: 'Next', queue: 'elsewhere' });
    app.worker({ name: 'Last', perform() { void Next.performAsync(); process.kill(process.pid, 'SIGTERM'); } });`;
  project.write({ 'jobs.js': appWith(code) });
  await push(app, 'Last');

  expect(await project.yardmaster(['run', '-r', 'jobs.js']).exited).toMatchObject({ code: 0 });
  expect(await redis.queued('elsewhere')).toHaveLength(1);
});

describe('embedded', () => {
  const host = (options) => `
    const { app } = await import('./jobs.js');
    const logger = (job, next) => next();
    ${options}.then(() => app.close(), (error) => console.error(error.code, error.message));`;

  test('threads need a module to load', async ({ app }) => {
    await expect(app.start({ capsules: { default: { threads: true } } })).rejects.toThrow(
      /Capsule default has threads.*require: import\.meta\.url/,
    );
  });

  test.for([
    {
      fault: 'throws in a thread',
      code: 'if (!isMainThread) throw new Error("main only");',
      start: "app.start({ require: 'jobs.js' })",
      message: /INVALID_APP A thread of capsule default could not use .*jobs\.js\. jobs\.js:\d+: main only/,
    },
    { fault: 'does not exist', start: "app.start({ require: 'job.js' })", message: /Did you mean jobs\.js/ },
    {
      fault: 'lacks a worker',
      start: "app.worker({ name: 'Late', perform() {} }); app.start({ require: 'jobs.js' })",
      message: /It does not define Late/,
    },
    {
      fault: 'lacks middleware of the app',
      start: "app.useServer(logger); app.start({ require: 'jobs.js' })",
      message: /only 0 of the 1 middleware/,
    },
    {
      fault: 'lacks middleware of the capsule',
      start:
        "app.start({ require: 'jobs.js', capsules: { default: { threads: true, middleware: [logger] } } })",
      message: /Give a capsule's own to new Yardmaster\(\{ capsules \}\)/,
    },
  ])(
    'the start is refused if the module $fault',
    async ({ code = '', start, message }, { project, redis }) => {
      project.write({ 'jobs.js': appWith(code), 'host.js': host(start) });

      expect(await project.node(['host.js']).exited).toMatchObject({
        code: 0,
        stderr: expect.stringMatching(message),
      });
      expect(await redis.scard('processes')).toBe(0);
    },
  );

  test.for(['unbundled', 'esm', 'cjs'])(
    'a module that starts its own server starts none in its threads: %s',
    async (format, { app, project, redis }) => {
      const isCommonJs = format === 'cjs';
      project.write({
        'main.js': `
          import { Fatal, Yardmaster } from 'yardmaster';
          const at = (level) => (fields, msg) => console.log(JSON.stringify({ ...fields, msg, by: 'own logger' }));
          const app = new Yardmaster({ logger: { debug: at(), info: at(), warn: at(), error: at() } });
          app.worker({ name: 'Doomed', perform() { throw new Fatal('no'); } });
          const middleware = [(job, next) => { job.log.info('wrapped'); return next(); }];
          ${isCommonJs ? '' : 'await'} app.start({
            require: ${isCommonJs ? '__filename' : 'import.meta.url'},
            capsules: { default: { threads: true, concurrency: 2, middleware } },
          }).then(() => console.log('{"msg":"host code"}'));`,
      });
      const file = { unbundled: 'main.js', esm: 'out/main.mjs', cjs: 'out/main.cjs' }[format];
      if (format !== 'unbundled') {
        const banner =
          "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);";
        buildSync({
          entryPoints: [join(project.dir, 'main.js')],
          outfile: join(project.dir, file),
          bundle: true,
          minify: true,
          platform: 'node',
          format,
          banner: { js: isCommonJs ? '' : banner },
          logLevel: 'error',
        });
      }
      await push(app, 'Doomed');

      const child = project.node([file]);
      await expect.poll(() => redis.inSet('dead')).toMatchObject([{ error_class: 'Fatal' }]);

      await hears(child, 'wrapped');
      expect(said(child, 'wrapped')).toMatchObject([{ by: 'own logger' }]);
      expect(said(child, 'host code')).toHaveLength(1);
      expect(await redis.scard('processes')).toBe(1);
    },
  );
});
