import { setImmediate } from 'node:timers/promises';
import { describe, expect, vi } from 'vitest';
import { Fatal, RetryLater } from 'yardmaster';
import { captureJobs } from 'yardmaster/testing';
import { z } from 'zod';
import { test as base, latch } from './support/fixtures.js';

const connectionsTo = async (redis) => /total_connections_received:(\d+)/.exec(await redis.info('stats'))[1];

/** The app points at a live Redis, which every test then shows that it never reached. */
const test = base.extend({
  jobs: async ({ app, redis }, use) => {
    const before = await connectionsTo(redis);
    await use(captureJobs(app));
    await app.close();
    expect(await connectionsTo(redis)).toBe(before);
  },
});

const outcomes = (runs) => runs.map(({ outcome }) => outcome);
const fail = () => Promise.reject(new Error('No luck'));

describe('recording', () => {
  test('keeps the arguments, queue, due time and context of every kind of enqueue', async ({ app, jobs }) => {
    const Work = app.worker({ name: 'Work', urgency: 'high' });
    const dueAt = new Date('2100-01-01');
    await Work.performAt(dueAt, 'at');
    await Work.performIn('5m', 'in');
    const jid = await app.withContext({ tenant: 'acme' }, () =>
      Work.performAsync({ id: 1, gone: undefined }),
    );
    await Work.set({ queue: 'beta' }).performBulk([['bulk']]);
    await app.transactional(() => app.enqueue([Work.job('kept')]));
    await app.transactional(() => Work.performAsync('dropped').then(fail)).catch(() => {});
    await app.push({ worker: 'Elsewhere' });

    expect(jobs.enqueued(Work)).toMatchObject([
      { jid, worker: 'Work', queue: 'alpha', context: { tenant: 'acme' }, delay: 0, attempt: 1 },
      { args: ['bulk'], queue: 'beta' },
      { args: ['kept'] },
      { args: ['in'], delay: 300_000 },
      { args: ['at'], dueAt },
    ]);
    expect(jobs.enqueued(Work)[0].args).toStrictEqual([{ id: 1 }]);
    expect(jobs.enqueued()).toHaveLength(6);
  });

  test('refuses what production would, and passes the client middleware', async ({ app, jobs }) => {
    const Work = app.worker({ name: 'Work', args: z.tuple([z.string()]) });
    app.useClient((job, next) => job.args[0] !== 'unwanted' && next());
    await expect(Work.performAsync(new Date())).rejects.toThrow('instance of Date');
    await expect(Work.performAsync(1)).rejects.toThrow('do not fit its schema');
    await Work.performBulk([['unwanted'], ['wanted']]);
    expect(jobs.enqueued()).toMatchObject([{ args: ['wanted'] }]);
  });

  test('an assertion that fails throws an error that lists what is waiting', async ({ app, jobs }) => {
    const Work = app.worker({ name: 'Work' });
    expect(() => jobs.assertEnqueued(Work)).toThrow('Expected a job of Work, but none is waiting.');
    const jid = await Work.set({ context: { a: 1, b: 2 } }).performIn('1h', { id: 1 });

    expect(jobs.assertEnqueued(Work, { args: [{ id: 1 }], delay: '60m', context: { a: 1 } }).jid).toBe(jid);
    for (const wrong of [
      { args: [{}] },
      { queue: 'beta' },
      { delay: '1m' },
      { dueAt: new Date(0) },
      { context: { a: 2 } },
    ]) {
      expect(() => jobs.assertEnqueued(Work, wrong)).toThrow(
        /but found 1:\n.*args: \[ \{ id: 1 \} \].*delay: '1h'/,
      );
      jobs.assertNotEnqueued(Work, wrong);
    }
    expect(() => jobs.assertNotEnqueued(Work)).toThrow('Expected no job of Work, but found 1');
    expect(() => jobs.assertNotEnqueued(Work, { arg: [1] })).toThrow('Did you mean "args"?');
  });

  test("anything but one of the app's workers is refused, and cannot pass as absent", ({ newApp, jobs }) => {
    expect(() => jobs.assertNotEnqueued('Work')).toThrow('must be what app.worker() returned');
    expect(() => jobs.assertNotEnqueued(undefined)).toThrow('must be what app.worker() returned');
    expect(() => jobs.enqueued(newApp().worker({ name: 'Work' }))).toThrow('belongs to another app');
  });
});

describe('running one job', () => {
  test('takes it through JSON, the middleware and the schema', async ({ app, jobs }) => {
    const seen = [];
    app.useServer((job, next) => seen.push(job.args, job.context) && next());
    const Work = app.worker({
      name: 'Work',
      args: z.tuple([z.string().transform(Number)]),
      perform: (_job, n) => n + 1,
    });
    expect(await app.withContext({ tenant: 'acme' }, () => jobs.run(Work, '41'))).toBe(42);
    expect(seen).toEqual([['41'], { tenant: 'acme' }]);
    await expect(jobs.run(Work, 41)).rejects.toThrow('do not fit its schema');
    await expect(jobs.run(Work, new Map())).rejects.toThrow('instance of Map');
  });

  test('rejects with what it throws, and does not retry it', async ({ app, jobs }) => {
    await expect(jobs.run(app.worker({ name: 'Work', perform: fail }))).rejects.toThrow('No luck');
    expect(jobs.enqueued()).toEqual([]);
  });

  test('runNext makes one attempt at a time', async ({ app, jobs }) => {
    const Work = app.worker({ name: 'Work', retry: 1, retryIn: () => '2m', perform: fail });
    await Work.performIn('1d');
    expect(await jobs.runNext(Work)).toMatchObject({ outcome: 'retrying', error: { message: 'No luck' } });
    expect(jobs.enqueued()).toMatchObject([{ attempt: 2, delay: 120_000 }]);
    expect(await jobs.runNext()).toMatchObject({ outcome: 'dead', attempt: 2 });
    await expect(jobs.runNext()).rejects.toThrow('none is waiting');
  });

  test("a capsule's own middleware runs for its queues only", async ({ newApp }) => {
    const seen = [];
    const middleware = [(job, next) => seen.push(job.queue) && next()];
    const app = newApp({ capsules: { cpu: { queues: ['beta'], threads: true, middleware } } });
    const Work = app.worker({ name: 'Work', perform() {} });
    const jobs = captureJobs(app);
    await jobs.run(Work);
    await jobs.run(Work.set({ queue: 'beta' }));
    expect(seen).toEqual(['beta']);
  });
});

describe('draining', () => {
  test('runs what is due and what that enqueues, and leaves the rest', async ({ app, jobs }) => {
    const Ruby = app.worker({ name: 'Ruby' });
    const Child = app.worker({ name: 'Child', perform: (job, n) => [n, job.context] });
    const Parent = app.worker({
      name: 'Parent',
      perform: () => app.enqueue([Child.job(1), Child.set({ delay: '1ms' }).job(2), Ruby.job()]),
    });
    await app.withContext({ tenant: 'acme' }, () => Parent.performAsync());

    expect(await jobs.drain({ only: Child })).toEqual([]);
    await app.withContext({ leak: true }, () => jobs.drain());
    expect(jobs.runs(Child)).toMatchObject([{ outcome: 'succeeded' }]);
    expect(jobs.runs(Child)[0].result).toEqual([1, { tenant: 'acme' }]);
    expect(jobs.enqueued()).toMatchObject([{ worker: 'Ruby' }, { args: [2] }]);
  });

  test('rejects with the error of a job that is left failed, once the others have run', async ({
    app,
    jobs,
  }) => {
    const Work = app.worker({ name: 'Work', perform: (job, failures) => job.attempt <= failures && fail() });
    await Work.performBulk([[2], [0]]);
    await expect(jobs.drain()).rejects.toThrow('No luck');
    expect(outcomes(jobs.runs())).toEqual(['retrying', 'succeeded']);
    expect(outcomes(await jobs.drain({ scheduled: true }))).toEqual(['retrying', 'succeeded']);
  });

  test('failures pass the hooks, the log and the handlers as they do on a server', async ({
    newApp,
    logs,
  }) => {
    async function story(drain) {
      const [app, events, done] = [newApp(), [], latch()];
      const errors = { fails: new Error('No luck'), fatal: new Fatal('No use') };
      const Work = app.worker({
        name: 'Work',
        retry: 2,
        retryIn: (attempt) => events.push(`retryIn ${attempt}`) && '1ms',
        retriesExhausted: (job) => events.push(`exhausted ${job.attempt}`),
        perform(job, how) {
          job.args[0] = 'changed';
          throw events.includes('waited') ? errors[how] : events.push('waited') && new RetryLater('1ms');
        },
      });
      const script = [
        () => Work.performAsync('fatal'),
        () => Work.set({ retry: false }).performAsync('fails'),
        done.open,
      ];
      app.on('error', (error, { job }) => events.push(`error ${job.attempt} ${error.message}`));
      app.on('death', (job) => events.push(`death ${job.attempt}`) && script.shift()());
      await drain(app, () => Work.performAsync('fails'));
      await done;
      await app.close();
      return { events, lines: logs.splice(0).flatMap(({ jid, msg }) => (jid ? [msg] : [])) };
    }

    const real = await story((app, enqueue) => app.start().then(enqueue));
    const captured = await story(async (app, enqueue) => {
      const jobs = captureJobs(app);
      await enqueue();
      const runs = await jobs.drain({ scheduled: true, allowFailures: true });
      expect(outcomes(runs)).toEqual(['postponed', 'retrying', 'retrying', 'dead', 'dead', 'discarded']);
    });
    expect(captured).toEqual(real);
  });

  test('the virtual clock runs jobs in order of time, and only advance moves it', async ({ app, jobs }) => {
    const Tick = app.worker({ name: 'Tick', perform: (_job, n) => Tick.performIn('1h', n + 1) });
    const Once = app.worker({ name: 'Once', perform() {} });
    await Tick.performAsync(0);
    await Once.performAt(new Date(Date.now() + 90 * 60_000), 'once');
    const firstArgs = (runs) => runs.map(({ args }) => args[0]);

    expect(firstArgs(await jobs.advance('59m'))).toEqual([0]);
    expect(firstArgs(await jobs.advance('61m'))).toEqual([1, 'once', 2]);
    expect(await jobs.drain()).toEqual([]);
  });

  test('never goes on for ever', async ({ app, jobs }) => {
    const Wait = app.worker({ name: 'Wait', perform: () => Promise.reject(new RetryLater('1m')) });
    await Wait.performAsync();
    await expect(jobs.drain({ scheduled: true })).rejects.toThrow(
      'after 10000 runs, with a job of Wait next',
    );
    await expect(jobs.advance('1h', { limit: 5 })).rejects.toMatchObject({ code: 'TOO_MANY_RUNS' });
  });

  test("works under a test runner's fake timers", async ({ app, jobs }) => {
    const Work = app.worker({ name: 'Work', perform() {} });
    vi.useFakeTimers({ now: 0 });
    try {
      await Work.performIn('1s');
      expect(await jobs.advance('1s')).toMatchObject([{ dueAt: new Date(1000) }]);
    } finally {
      vi.useRealTimers();
    }
  });

  test('progress is recorded, and a retry resumes from its checkpoint', async ({ app, jobs }) => {
    const Work = app.worker({
      name: 'Work',
      async perform(job) {
        for (let page = job.cursor ?? 0; page < 4; page++) {
          if (page === 2 && job.attempt === 1) await fail();
          job.progress({ page });
          await job.checkpoint(page + 1);
        }
      },
    });
    await Work.performAsync();
    const runs = await jobs.drain({ scheduled: true });
    expect(runs.map(({ progress }) => progress.map(({ page }) => page))).toEqual([
      [0, 1],
      [2, 3],
    ]);
  });
});

describe('other features', () => {
  test('a timeout aborts the signal and fails the attempt, even of a job that ignores it', async ({
    app,
    jobs,
  }) => {
    let signal;
    const Work = app.worker({
      name: 'Work',
      timeout: '5ms',
      perform(job) {
        signal = job.signal;
        return latch();
      },
    });
    await Work.performAsync();
    expect(await jobs.runNext()).toMatchObject({ outcome: 'retrying', error: { code: 'TIMEOUT' } });
    expect(signal.reason.code).toBe('TIMEOUT');
  });

  test('status() follows a job, and result() runs it to its end', async ({ app, jobs }) => {
    const Work = app.worker({
      name: 'Work',
      keepResult: true,
      retry: 1,
      async perform(job, failures) {
        job.progress((await Work.status(job.jid)).state);
        return job.attempt <= failures ? fail() : { attempt: job.attempt, gone: undefined };
      },
    });
    const [jid, doomed] = await Work.performBulk([[1], [2]]);
    expect(await Work.status(jid)).toEqual({ state: 'queued', attempt: 0 });
    await jobs.runNext();
    expect(await Work.status(jid)).toMatchObject({
      state: 'retrying',
      progress: 'running',
      error: { message: 'No luck' },
    });

    expect(await Promise.all([Work.result(jid), Work.result(jid)])).toStrictEqual([
      { attempt: 2 },
      { attempt: 2 },
    ]);
    expect(jobs.enqueued()).toMatchObject([{ jid: doomed, attempt: 1 }]);
    await expect(Work.result(doomed)).rejects.toMatchObject({ code: 'JOB_FAILED', message: 'No luck' });
    await expect(Work.result('0'.repeat(24))).rejects.toMatchObject({ code: 'UNKNOWN_JOB' });
  });

  test('result() refuses what a server could not give', async ({ app, jobs: _ }) => {
    const resultOf = async (options) => {
      const Work = app.worker({ keepResult: true, ...options });
      return Work.result(await Work.performAsync());
    };
    await expect(resultOf({ name: 'A', perform: () => new Date() })).rejects.toMatchObject({
      code: 'INVALID_RESULT',
    });
    await expect(resultOf({ name: 'B', perform() {}, keepResult: false })).rejects.toThrow(
      'keeps no results',
    );
    await expect(resultOf({ name: 'Ruby' })).rejects.toMatchObject({ code: 'JOBS_CAPTURED' });
  });

  test.for([[[]], [['ok', 'flaky', 'adds']], [['adds', 'fatal', 'fatal', 'discarded']]])(
    'a batch of %j calls back as it does on a server',
    async ([members], { newApp }) => {
      async function callbacks(app, drain) {
        const calls = {};
        const Member = app.worker({
          name: 'Member',
          retryIn: () => '1ms',
          async perform(job, kind) {
            if (kind === 'adds') await job.batch.add([Member.job('ok')]);
            if (kind === 'fatal') throw new Fatal('No use');
            if (kind === 'discarded' || (kind === 'flaky' && job.attempt === 1)) await fail();
          },
        });
        const Callback = app.worker({
          name: 'Callback',
          async perform({ batch, context }, name) {
            // How far the others have come at the first death is a matter of timing.
            calls[name] = [...(calls[name] ?? []), name === 'death' ? context : await batch.counts()];
          },
        });
        await app.withContext({ tenant: 'acme' }, () =>
          app.batch({
            jobs: members.map((kind) => Member.set({ retry: kind !== 'discarded' }).job(kind)),
            onSuccess: Callback.job('success'),
            onComplete: Callback.job('complete'),
            onDeath: Callback.job('death'),
          }),
        );
        await drain(calls);
        return calls;
      }

      const [real, captured] = [newApp(), newApp()];
      const jobs = captureJobs(captured);
      const imitated = await callbacks(captured, () => jobs.drain({ scheduled: true, allowFailures: true }));
      expect(Object.keys(imitated)).toHaveLength(2);
      await real.start();
      await callbacks(real, (calls) => expect.poll(() => calls).toEqual(imitated));
    },
  );

  test('a recurring job never fires by itself', async ({ app, jobs }) => {
    app.cron('often', { schedule: '* * * * *', job: app.worker({ name: 'Work', perform() {} }).job() });
    expect(await jobs.advance('1h')).toEqual([]);
  });
});

describe('inline', () => {
  test('an enqueue resolves after its job, and the jobs of that job, have run', async ({ app }) => {
    const jobs = captureJobs(app, { inline: true });
    const steps = [];
    const Child = app.worker({
      name: 'Child',
      perform: () => setImmediate().then(() => steps.push('child')),
    });
    const Parent = app.worker({
      name: 'Parent',
      perform: () => Child.performAsync().then(() => steps.push('parent')),
    });
    await Child.performIn('1h');
    await app.transactional(() => Parent.performAsync().then(() => steps.push('commit')));
    expect(steps).toEqual(['commit', 'parent', 'child']);
    expect(jobs.enqueued()).toMatchObject([{ delay: 3_600_000 }]);
  });

  test('a batch has called back when it resolves, and a job can wait for the result of another', async ({
    app,
  }) => {
    const jobs = captureJobs(app, { inline: true });
    const Double = app.worker({ name: 'Double', keepResult: true, perform: (_job, n) => 2 * n });
    const Done = app.worker({
      name: 'Done',
      perform: async (job) => Double.result(await Double.performAsync(job.batch.succeeded)),
    });
    await app.batch({ jobs: [Double.job(1), Double.job(2), Double.job(3)], onSuccess: Done.job() });
    expect(jobs.runs(Done)).toMatchObject([{ result: 6 }]);
  });

  test("each enqueue waits for its own job, and gets only that job's error", async ({ app }) => {
    captureJobs(app, { inline: true });
    const gate = latch();
    const Slow = app.worker({ name: 'Slow', perform: () => gate });
    const slow = Slow.performAsync();
    await expect(app.worker({ name: 'Work', perform: fail }).performAsync()).rejects.toThrow('No luck');
    gate.open();
    await expect(slow).resolves.toHaveLength(24);
  });
});

describe('the capture', () => {
  test('refuses whatever needs Redis', async ({ app, jobs: _ }) => {
    await expect(app.start()).rejects.toThrow('Run them with drain()');
    await expect(app.admin.rules()).rejects.toMatchObject({ code: 'JOBS_CAPTURED' });
  });

  test('can be reset, replaced and undone', async ({ app, redis }) => {
    const Work = app.worker({ name: 'Work', perform() {} });
    const first = captureJobs(app);
    await Work.performBulk([[], []]);
    await first.runNext();
    first.reset();
    expect([first.enqueued(), first.runs()]).toEqual([[], []]);

    const second = captureJobs(app);
    first.restore();
    await Work.performAsync('captured');
    expect([first.enqueued().length, second.enqueued().length]).toEqual([0, 1]);

    second.restore();
    await Work.performAsync('sent');
    expect(await redis.queued('default')).toMatchObject([{ args: ['sent'] }]);
    await app.start();
    expect(() => captureJobs(app)).toThrow('runs a server');
  });
});
