import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { RetryLater } from 'yardmaster';
import { latch, test } from './support/fixtures.js';

const range = (length) => Array.from({ length }, (_, n) => n);
const tuples = (length) => range(length).map((n) => [n]);
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

describe('fetching', () => {
  test('one processor runs a queue in order, also around jobs that were claimed ahead and given back', async ({
    app,
  }) => {
    const ran = [];
    const A = app.worker({
      name: 'A',
      async perform(_job, n) {
        ran.push(n);
        if (n % 1000 === 500) block(40);
        if (n % 1000 === 999) await new Promise((resolve) => setTimeout(resolve, 40));
      },
    });
    await A.performBulk(tuples(5000));
    await app.start({ concurrency: 1 });
    await expect.poll(() => ran.length).toBe(5000);
    expect(ran).toEqual(range(5000));
  });

  test('a capsule runs as many jobs as its concurrency, and leaves the rest in Redis', async ({
    app,
    redis,
  }) => {
    const [finish, started] = [latch(), []];
    const Quick = app.worker({ name: 'Quick', perform() {} });
    const Slow = app.worker({ name: 'Slow', perform: (_job, n) => started.push(n) && finish });
    await Quick.performBulk(tuples(3000));
    await Slow.performBulk(tuples(50));
    await app.start({ concurrency: 7 });

    await expect.poll(() => started).toEqual(range(7));
    await expect
      .poll(async () => (await redis.queued('default')).map((job) => job.args[0]))
      .toEqual(range(50).slice(7));
    finish.open();
    await expect.poll(() => redis.get('stat:processed')).toBe('3050');
  });

  test('idle servers share a burst that rang the bell once', async ({ newApp }) => {
    const [finish, started] = [latch(), new Set()];
    const workers = range(4).map((n) => {
      const app = newApp();
      return [app, app.worker({ name: 'A', perform: () => started.add(n) && finish })];
    });
    for (const [app] of workers) await app.start({ concurrency: 1 });
    await workers[0][1].performBulk(tuples(4));
    await expect.poll(() => started.size).toBe(4);
    finish.open();
  });

  async function orderOfQueues(app, options, jobsEach) {
    const ran = [];
    const workers = ['throttled', 'low', 'high'].map((urgency) =>
      app.worker({ name: urgency, urgency, perform: (job) => ran.push(job.queue) }),
    );
    for (const worker of workers) await worker.performBulk(tuples(jobsEach));
    await app.start(options);
    await expect.poll(() => ran.length).toBe(3 * jobsEach);
    return ran;
  }
  const queueRouting = { alpha: 'urgency=high', beta: 'urgency=throttled' };
  const share = (ran, queue) => ran.filter((name) => name === queue).length / ran.length;

  test('queues without weights are served in strict order', async ({ newApp }) => {
    const ran = await orderOfQueues(
      newApp({ queueRouting }),
      { queues: ['beta', 'alpha', 'default'], concurrency: 1 },
      2000,
    );
    expect(ran).toEqual(['beta', 'alpha', 'default'].flatMap((queue) => Array(2000).fill(queue)));
  });

  test('weighted queues get their shares', async ({ newApp }) => {
    const ran = await orderOfQueues(
      newApp({ queueRouting }),
      { queues: ['alpha,6', ['beta', 3], 'default'] },
      20_000,
    );
    const early = ran.slice(0, 25_000);
    expect(share(early, 'alpha')).toBeCloseTo(0.6, 1);
    expect(share(early, 'beta')).toBeCloseTo(0.3, 1);
  });

  test('by default urgent work goes first, and nothing starves', async ({ newApp }) => {
    const early = (await orderOfQueues(newApp({ queueRouting }), {}, 5000)).slice(0, 4000);
    expect(share(early, 'alpha')).toBeGreaterThan(0.8);
    expect(share(early, 'default')).toBeGreaterThan(share(early, 'beta'));
    expect(share(early, 'beta')).toBeGreaterThan(0);
  });

  test('a server given no queues takes the standard, extra and performable ones, less those of capsules', async ({
    newApp,
    logs,
  }) => {
    const app = newApp({ extraQueues: ['extra'] });
    app.worker({ name: 'Here', queue: 'here', perform() {} });
    app.worker({ name: 'There', queue: 'there' });
    await app.start({ capsules: { mail: { queues: ['mailers'] } } });

    const served = logs.filter((line) => line.capsule).map((line) => line.msg);
    expect(served).toEqual([
      expect.stringMatching(/here.*alpha.*tango.*default.*extra/),
      'Serving queue mailers',
    ]);
    expect(served[0]).not.toMatch(/there|mailers/);
  });

  test("another program's key among the queues stops none of the others", async ({ app, redis }) => {
    await redis.set('queue:alpha', 'not a list');
    await app.worker({ name: 'A', perform() {} }).performAsync();
    await app.start({ queues: ['alpha', 'default'] });
    await expect.poll(() => redis.get('stat:processed')).toBe('1');
  });

  test('large jobs are claimed a few at a time, and all arrive', async ({ app }) => {
    const sizes = [];
    const A = app.worker({ name: 'A', perform: (_job, text) => sizes.push(text.length) });
    await A.performBulk(range(30).map((n) => ['x'.repeat(500_000 + n)]));
    await app.start({ concurrency: 30 });
    await expect.poll(() => sizes).toEqual(range(30).map((n) => 500_000 + n));
  });
});

describe('the scheduler', () => {
  test('runs a job when it is due and not before', async ({ app }) => {
    await app.start();
    const due = new Date(Date.now() + 300);
    const ranAt = new Promise((resolve) =>
      app.worker({ name: 'A', perform: () => resolve(Date.now()) }).performAt(due),
    );
    expect(await ranAt).toBeGreaterThanOrEqual(due.getTime());
  });

  test('routes a due job again only if routing chose its queue', async ({ app, newApp, redis }) => {
    const Before = app.worker({ name: 'A' });
    await Before.performIn('1ms', 'routed');
    await Before.set({ queue: 'default' }).performIn('1ms', 'chosen');
    await redis.zadd('retry', 1, '{"class":"A","args":["ruby"],"jid":"j","queue":"default","at":1}');

    const after = newApp({ queueRouting: { golf: '*' } });
    after.worker({ name: 'A' });
    await after.start({ queues: ['tango'] });

    await expect
      .poll(() => redis.queued('golf'))
      .toMatchObject([{ args: ['routed'], queue: 'golf', enqueued_at: expect.any(Number) }]);
    await expect
      .poll(async () => (await redis.queued('default')).map((job) => [...job.args, job.at]).sort())
      .toEqual([
        ['chosen', undefined],
        ['ruby', undefined],
      ]);
  });
});

test("server middleware wraps a job, with the capsule's own inside the app's", async ({ app, redis }) => {
  const steps = [];
  const step = (name) => async (job, next) => {
    steps.push(`${name} in`);
    if (job.context.skip !== name) await next();
    steps.push(`${name} out`);
  };
  app.useServer(step('first'));
  app.useServer(step('second'));
  const A = app.worker({ name: 'A', queue: 'golf', perform: () => steps.push('perform') });
  await app.enqueue([A.job(), A.set({ context: { skip: 'first' } }).job()]);
  await app.start({ capsules: { own: { queues: ['golf'], concurrency: 1, middleware: [step('capsule')] } } });

  await expect.poll(() => redis.mget('stat:processed', 'stat:failed')).toEqual(['2', null]);
  expect(steps.join()).toBe(
    'first in,second in,capsule in,perform,capsule out,second out,first out,first in,first out',
  );
});

test('middleware that forgets to await next does not get a failing job acknowledged', async ({
  app,
  redis,
}) => {
  app.useServer((_job, next) => void next());
  const failSoon = () => new Promise((_resolve, reject) => setImmediate(reject, new Error('late')));
  await app.worker({ name: 'A', perform: failSoon }).performAsync();
  await app.worker({ name: 'B', perform: () => JSON.parse('{') }).performAsync();
  await app.start();
  await expect.poll(() => redis.zcard('retry')).toBe(2);
});

test('middleware that attaches handlers to next and returns nothing is waited out too', async ({
  app,
  redis,
}) => {
  app.useServer((_job, next) => void next().catch(() => {}));
  await app
    .worker({ name: 'A', perform: () => new Promise((_resolve, reject) => setImmediate(reject)) })
    .performAsync();
  await app.start();
  await expect.poll(() => redis.zcard('retry')).toBe(1);
});

test('a queue that is nearly a known one is served with a warning', async ({ app, logs }) => {
  await app.start({ queues: ['alpah', 'exports'] });
  expect(logs.filter(({ level }) => level === 'warn')).toMatchObject([
    { msg: expect.stringMatching(/"alpah".*"alpha"/) },
  ]);
});

test('a processor that fails is replaced, and its job kept', async ({ app, redis }) => {
  const errors = [];
  app.on('error', (error) => errors.push(error.message));
  const broken = Object.defineProperty(new RetryLater('1s'), 'delay', {
    get() {
      throw new Error('fault in the processor');
    },
  });
  const A = app.worker({ name: 'A', perform: (_job, n) => (n === 0 ? Promise.reject(broken) : undefined) });
  const [jid] = await A.performBulk(tuples(3));
  await app.start({ concurrency: 1 });

  await expect.poll(() => redis.get('stat:processed')).toBe('2');
  expect(await redis.inSet('retry')).toMatchObject([{ jid }]);
  expect(errors).toEqual(['fault in the processor']);
});

describe('the life of an embedded server', () => {
  test('events come in order, and it touches no signal', async ({ app }) => {
    const [events, finish] = [[], latch()];
    for (const name of ['startup', 'quiet', 'shutdown'])
      for (const n of [1, 2]) app.on(name, async () => events.push(`${name} ${n}`));
    const beat = new Promise((resolve) => app.on('heartbeat', resolve));
    app.on('startup', () => events.push('removed'))();
    await app
      .worker({ name: 'A', perform: () => events.push('job') && finish.then(() => events.push('job ends')) })
      .performAsync();
    const listeners = process.listenerCount('SIGTERM');

    const server = await app.start({ shutdownTimeout: '30s' });
    await beat;
    await expect.poll(() => events).toContain('job');
    await server.quiet();
    const stopped = server.stop();
    finish.open();
    await stopped;

    expect(events).toEqual([
      'startup 1',
      'startup 2',
      'job',
      'quiet 2',
      'quiet 1',
      'job ends',
      'shutdown 2',
      'shutdown 1',
    ]);
    expect(process.listenerCount('SIGTERM')).toBe(listeners);
    expect(() => app.on('stratup', () => {})).toThrow(/Did you mean "startup"/);
  });

  test('a startup handler that throws stops the start', async ({ app, redis }) => {
    app.on('startup', () => Promise.reject(new Error('no database')));
    await app.worker({ name: 'A', perform() {} }).performAsync();
    await expect(app.start()).rejects.toThrow('no database');
    expect([await redis.llen('queue:default'), await redis.scard('processes')]).toEqual([1, 0]);
  });

  test('a quiet server takes no more jobs, and stays listed', async ({ app, redis }) => {
    const A = app.worker({ name: 'A', perform() {} });
    const server = await app.start();
    await server.quiet();
    await A.performAsync();
    await expect.poll(() => redis.hget(server.identity, 'quiet')).toBe('true');
    await server.stop();
    expect([await redis.llen('queue:default'), await redis.get('stat:processed')]).toEqual([1, null]);
  });

  test('a job that returns early when its signal aborts is handed back, not acknowledged', async ({
    app,
    redis,
  }) => {
    const started = latch();
    const A = app.worker({
      name: 'A',
      perform: (job) => new Promise((resolve) => started.open(job.signal.addEventListener('abort', resolve))),
    });
    await A.performAsync();
    const [stored] = await redis.lrange('queue:default', 0, -1);
    const server = await app.start({ shutdownTimeout: '0s' });
    await started;
    await server.stop();
    expect(await redis.lrange('queue:default', 0, -1)).toEqual([stored]);
  });
});

test('whatever jobs do and whenever servers stop, each job ends in exactly one place', async ({
  newApp,
  redis,
}) => {
  const fates = fc.array(
    fc.record({ fate: fc.constantFrom('done', 'dead', 'retry', 'later'), ticks: fc.nat(3) }),
    { minLength: 50, maxLength: 400, size: 'max' },
  );
  const property = fc.asyncProperty(
    fates,
    fc.integer({ min: 1, max: 30 }),
    fc.nat(49),
    async (jobs, concurrency, stopAfter) => {
      await redis.flushall();
      const [app, ran, enough] = [newApp({ logger: false }), [], latch()];
      const A = app.worker({
        name: 'A',
        retryIn: () => '1h',
        async perform(job, { fate, ticks }) {
          if (ran.push(job.jid) > stopAfter) enough.open();
          for (let tick = 0; tick < ticks; tick++) await new Promise(setImmediate);
          if (fate !== 'done') throw fate === 'later' ? new RetryLater('1h') : new Error(fate);
        },
      });
      const enqueued = await app.enqueue(
        jobs.map((job) => A.set({ retry: job.fate === 'dead' ? 0 : 5 }).job(job)),
      );
      await app.start({ concurrency, shutdownTimeout: '30s' });
      await enough;
      await app.close();

      const expected = { done: [], dead: [], retry: [], later: [], queued: [] };
      for (const [n, { jid }] of enqueued.entries())
        expected[ran.includes(jid) ? jobs[n].fate : 'queued'].push(jid);
      const jids = (found) => found.map((job) => job.jid);
      expect(new Set(ran).size).toBe(ran.length);
      expect(jids(await redis.queued('default'))).toEqual(expected.queued);
      for (const [set, fate] of [
        ['dead', 'dead'],
        ['retry', 'retry'],
        ['schedule', 'later'],
      ]) {
        expect(jids(await redis.inSet(set)).sort()).toEqual(expected[fate].sort());
      }
      expect(await redis.keys('yardmaster:claim*')).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 25 });
});
