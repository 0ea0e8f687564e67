import { setTimeout } from 'node:timers/promises';
import { expect } from 'vitest';
import { Fatal } from 'yardmaster';
import { test } from './support/cli.js';
import { latch } from './support/fixtures.js';

const contextsIn = async (redis, queue = 'default') =>
  (await redis.queued(queue)).map(({ context }) => context);

test('every way to enqueue carries the context, and only inside the function', async ({ app, redis }) => {
  const Work = app.worker({ name: 'Work' });
  const described = Work.job();
  await app.withContext({ tenant: 'acme' }, async () => {
    await Work.performAsync();
    await Work.performBulk([[]]);
    await app.enqueue([described]);
    await app.push({ worker: 'Work' });
    await app.batch({ jobs: [described] });
    await app.transactional(() => Work.performIn('1h'));
  });
  await Work.performAsync();

  expect(await contextsIn(redis)).toEqual([...Array(5).fill({ tenant: 'acme' }), undefined]);
  expect(await redis.inSet('schedule')).toMatchObject([{ context: { tenant: 'acme' } }]);
});

test('inner values win over outer ones, set() over both, and middleware has the last word', async ({
  app,
  redis,
}) => {
  const Work = app.worker({ name: 'Work' });
  app.useClient((job, next) => {
    delete job.context.private;
    return next();
  });
  await app.withContext({ a: 1, b: 1, c: 1, gone: 1, private: 1 }, () =>
    app.withContext({ b: 2, c: 2, gone: undefined }, () => Work.set({ context: { c: 3 } }).performAsync()),
  );
  expect(await contextsIn(redis)).toEqual([{ a: 1, b: 2, c: 3 }]);
});

test('a job in a transaction keeps the context of its own enqueue', async ({ app, redis }) => {
  const Work = app.worker({ name: 'Work' });
  await app.transactional(() =>
    Promise.all([1, 2].map((n) => app.withContext({ n }, () => Work.performAsync()))),
  );
  expect(await contextsIn(redis)).toEqual([{ n: 1 }, { n: 2 }]);
});

test("the values are copied, and do not reach another app's jobs", async ({ app, newApp, redis }) => {
  const values = { user: { id: 1 } };
  await app.withContext(values, async () => {
    values.user.id = 2;
    await app.push({ worker: 'Work' });
    await newApp().push({ worker: 'Work' });
  });
  expect(await contextsIn(redis)).toEqual([{ user: { id: 1 } }, undefined]);
});

test.for([
  [{ at: new Date() }, 'app.withContext(): values.at is an instance of Date'],
  [new Map(), 'is an instance of Map'],
  ['acme', 'the first argument must be an object'],
])('%o is refused before the function runs', ([values, message], { app }) => {
  expect(() => app.withContext(values, () => expect.unreachable())).toThrow(message);
});

test('context counts towards the size of a job', async ({ newApp }) => {
  const app = newApp({ maxJobSize: 2000 });
  const text = 'x'.repeat(1000);
  const enqueue = app.withContext({ text }, () => app.push({ worker: 'Work', args: [text] }));
  await expect(enqueue).rejects.toMatchObject({ code: 'JOB_TOO_LARGE' });
});

test('context reaches the job, its log lines, and what it and its hook enqueue', async ({
  app,
  redis,
  logs,
}) => {
  const Next = app.worker({ name: 'Next', queue: 'beta' });
  const died = latch();
  app.on('death', () => Next.performAsync().then(died.open));
  const Work = app.worker({
    name: 'Work',
    retriesExhausted: () => Next.performAsync(),
    async perform(job) {
      job.log.info(`For ${job.context.tenant}`);
      await app.withContext({ step: 2 }, () => Next.performAsync());
      throw new Fatal('No');
    },
  });
  const context = { tenant: 'acme', jid: 'forged' };
  const jid = await app.withContext(context, () => Work.performAsync());
  await app.start({ queues: ['default'] });
  await died;

  expect(logs.filter((line) => line.tenant)).toMatchObject([
    { msg: 'For acme', tenant: 'acme', jid },
    { msg: 'Failed, and went to the dead set', tenant: 'acme', jid },
  ]);
  expect(await contextsIn(redis, 'beta')).toEqual([{ ...context, step: 2 }, context, undefined]);
});

test.for([1, 5])(
  "no job inherits another's context or the server's, at concurrency %i",
  async (concurrency, { app, redis }) => {
    const Next = app.worker({ name: 'Next', queue: 'beta' });
    const Work = app.worker({
      name: 'Work',
      keepResult: true,
      async perform(job, n) {
        await Next.performAsync(n);
        // Each of these starts the turn that claims the next job.
        await setTimeout(5);
        if (n % 3 === 0) await job.checkpoint(n);
        else job.progress(n);
      },
    });
    app.on('heartbeat', () => Next.performAsync(-2));
    await app.withContext({ server: true }, () => app.start({ queues: ['default'], concurrency }));
    for (let n = 0; n < 60; n++) await Work.set({ context: n % 2 ? { n } : undefined }).performAsync(n);

    const enqueuedBy = async (test) => (await redis.queued('beta')).filter(({ args }) => test(args[0]));
    await expect.poll(() => enqueuedBy((n) => n >= 0)).toHaveLength(60);
    await expect.poll(() => enqueuedBy((n) => n < 0)).not.toEqual([]);
    for (const { args, context } of await redis.queued('beta'))
      expect(context).toEqual(args[0] % 2 ? { n: args[0] } : undefined);
  },
);

test('context works the same in a thread capsule', async ({ project, redis }) => {
  project.write({
    'app.js': `
      import { Yardmaster } from 'yardmaster';
      export const app = new Yardmaster({ capsules: { cpu: { queues: ['beta'], threads: true, concurrency: 1 } } });
      const next = () => app.push({ worker: 'Next', queue: 'elsewhere' });
      app.worker({
        name: 'Work',
        queue: 'beta',
        retry: 0,
        retriesExhausted: next,
        async perform(job) {
          job.log.info('Working');
          await next();
          throw new Error('No');
        },
      });`,
  });
  const job = (jid, context) => JSON.stringify({ class: 'Work', args: [], jid, context });
  await redis.lpush('queue:beta', job('a', { tenant: 'acme' }), job('b'));
  const server = await project.serve(['-r', 'app.js']);

  const acme = { tenant: 'acme' };
  await expect.poll(() => contextsIn(redis, 'elsewhere')).toEqual([acme, acme, undefined, undefined]);
  const lines = () => server.logs.filter(({ jid }) => jid).map(({ jid, tenant }) => `${jid} ${tenant}`);
  await expect.poll(lines).toEqual(['a acme', 'a acme', 'b undefined', 'b undefined']);
});

test('an app that uses neither context nor transactions never enters an AsyncLocalStorage', async ({
  project,
}) => {
  project.write({
    'main.js': `
      import { AsyncLocalStorage } from 'node:async_hooks';
      import { Yardmaster } from 'yardmaster';
      let entries = 0;
      const { run } = AsyncLocalStorage.prototype;
      AsyncLocalStorage.prototype.run = function (...args) {
        entries++;
        return run.apply(this, args);
      };
      const app = new Yardmaster({ logger: false });
      app.useClient((job, next) => next());
      const Work = app.worker({ name: 'Work', retry: 0, retriesExhausted() {}, perform: () => Promise.reject(new Error()) });
      const died = new Promise((resolve) => app.on('death', resolve));
      await app.start();
      await Work.performBulk([[]]);
      await died;
      await app.close();
      console.log(entries);
      app.withContext({}, () => console.log(entries));`,
  });
  expect(await project.node(['main.js']).exited).toMatchObject({ stdout: '0\n1\n', stderr: '' });
});
