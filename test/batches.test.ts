import { once } from 'node:events';
import fc from 'fast-check';
import { expect } from 'vitest';
import { BatchError, Fatal } from 'yardmaster';
import { z } from 'zod';
import { range, test } from './faults/fleet.js';
import { fillOnce } from './support/control.js';
import { latch } from './support/fixtures.js';
import { expiryOf, leftovers } from './support/leftovers.js';

const DAY = 86_400_000;
const NONE = { total: 0, succeeded: 0, failed: 0, dropped: 0, pending: 0 };

/** Defines `Part`, which ends as its argument says, and three callbacks that write what they see into `heard`. */
function kit(app, options = {}) {
  const heard = [];
  const Part = app.worker({
    name: 'Part',
    retryIn: () => '1ms',
    perform(job, fate) {
      if (fate === 'dies') throw new Fatal('no');
      if (fate === 'fails' || (fate === 'stumbles' && job.attempt === 1)) throw new Error('no');
    },
    ...options,
  });
  const Told = app.worker({ name: 'Told', perform: (job, on) => void heard.push({ on, ...job.batch }) });
  const callbacks = {
    onSuccess: Told.job('success'),
    onComplete: Told.job('complete'),
    onDeath: Told.job('death'),
  };
  const events = (id) => heard.flatMap((call) => (call.id === id ? call.on : [])).sort();
  return { Part, Told, heard, events, batch: (jobs, more) => app.batch({ jobs, ...callbacks, ...more }) };
}

/** Resolves once no job is left anywhere but in the dead set. */
function drained(redis) {
  const places = /^(queue:|schedule|retry|yardmaster:(claim|line):)/;
  return expect.poll(async () => (await redis.keys('*')).filter((key) => places.test(key))).toEqual([]);
}

/** As Sidekiq's UI does it. */
async function retryDead(redis) {
  const [job] = await redis.zpopmin('dead');
  await redis.lpush('queue:default', job);
  return job;
}

async function daysLeft(redis) {
  const keys = await redis.keys(`yardmaster:batch:${'?'.repeat(24)}`);
  const expiries = await Promise.all(keys.map((key) => expiryOf(redis, key)));
  return new Set(expiries.map((expiry) => Math.round((expiry - Date.now()) / DAY)));
}

test('whatever becomes of the jobs, the right callbacks come once, with the counts', async ({
  app,
  redis,
}) => {
  const { Part, heard, events, batch } = kit(app);
  await app.admin.drop({ selector: 'worker_name=Part', args: { 0: 'unwanted' } });
  await app.start({ concurrency: 5 });
  const fate = fc.constantFrom('succeeds', 'succeeds', 'stumbles', 'dies', 'fails', 'unwanted');
  const plans = [
    [],
    ['stumbles'],
    ['unwanted'],
    ...fc.sample(fc.array(fate, { maxLength: 6 }), { seed: 1, numRuns: 60 }),
  ];
  const described = (each) => Part.set({ retry: each !== 'fails' }).job(each);
  const batches = await Promise.all(plans.map((fates) => batch(fates.map(described))));
  await drained(redis);

  for (const [index, { id }] of batches.entries()) {
    const count = (...fates) => plans[index].filter((each) => fates.includes(each)).length;
    const [succeeded, failed, dropped] = [
      count('succeeds', 'stumbles'),
      count('dies', 'fails'),
      count('unwanted'),
    ];
    const counts = { total: plans[index].length, succeeded, failed, dropped, pending: 0 };
    expect(events(id)).toEqual(['complete', ...(failed ? ['death'] : dropped ? [] : ['success'])]);
    expect(heard).toContainEqual({ on: 'complete', id, ...counts });
    expect(await app.admin.batch(id)).toMatchObject({
      ...counts,
      state: failed + dropped ? 'complete' : 'succeeded',
    });
  }
});

test('a finished batch leaves one record, for a day', async ({ app, newApp, redis }) => {
  const { Part, batch } = kit(app);
  const { id } = await batch([Part.job()], { description: 'One part' });
  await app.start();
  await drained(redis);
  expect(await app.admin.batches()).toEqual([
    {
      ...{ id, description: 'One part', state: 'succeeded', ...NONE, total: 1, succeeded: 1 },
      ...{ createdAt: expect.any(Number), endedAt: expect.any(Number), expiresAt: expect.any(Number) },
      callbacks: {
        onSuccess: { jid: expect.any(String), enqueued: true },
        onComplete: { jid: expect.any(String), enqueued: true },
        onDeath: { jid: expect.any(String), enqueued: false },
      },
    },
  ]);
  await app.close();
  expect([await leftovers(redis), await daysLeft(redis)]).toEqual([[], new Set([1])]);

  await redis.zadd('yardmaster:expiries', 1, `yardmaster:batch:${id}`);
  const later = newApp();
  expect(await later.admin.batch(id)).toBeNull();
  await later.start();
  await expect.poll(() => redis.keys('yardmaster:batch*')).toEqual([]);
});

test('a batch outlasts its jobs, however far off they are', async ({ app, redis }) => {
  const { Part, batch } = kit(app, { retryIn: () => '500d' });
  await batch([Part.job('dies'), Part.job('fails'), Part.set({ delay: '400d' }).job()]);
  expect(await daysLeft(redis)).toEqual(new Set([580]));
  await app.start();
  await expect.poll(() => redis.zcard('dead')).toBe(1);
  await expect.poll(() => daysLeft(redis)).toEqual(new Set([680]));
});

test('a Redis that fills up evicts nothing of a batch', async ({ app, redis }) => {
  const { Part, events, batch } = kit(app);
  const { id } = await batch([Part.job('dies'), Part.set({ delay: '365d' }).job()]);
  await fillOnce(redis);
  await app.start();
  await expect.poll(() => events(id)).toEqual(['death']);
  await fillOnce(redis);
  await app.admin.cancel((await redis.inSet('schedule'))[0].jid);

  await expect.poll(() => events(id)).toEqual(['complete', 'death']);
  expect(await app.admin.batches()).toMatchObject([{ id, failed: 1, dropped: 1 }]);
});

test('a batch that an earlier release stored loses its TTLs, and keeps its times', async ({ app, redis }) => {
  const [id, due, expiry] = ['a'.repeat(24), Date.now() + 400 * DAY, Date.now() + 580 * DAY];
  const [key, putOff] = [`yardmaster:batch:${id}`, 'yardmaster:batch-of:member'];
  await redis.mset(range(3000).flatMap((n) => [`other:${n}`, n]));
  await redis.hset(key, { description: '', createdAt: Date.now(), total: 1, lastDue: due });
  await redis.sadd(`${key}:pending`, 'member');
  await redis.set(putOff, id, 'PXAT', due);
  await redis.zadd('yardmaster:batches', expiry, id);
  for (const each of [key, `${key}:pending`, 'yardmaster:batches']) await redis.pexpireat(each, expiry);
  await app.start();
  await expect.poll(() => Promise.all([redis.ttl(key), redis.ttl(putOff)])).toEqual([-1, -1]);
  await fillOnce(redis);

  expect(await app.admin.batches()).toMatchObject([{ id, pending: 1, expiresAt: expiry }]);
  expect(await expiryOf(redis, putOff)).toBe(due);
});

test.for([
  ['its last job ends', ['complete', 'success'], ({ Part, batch }) => batch([Part.job()])],
  ['a job dies', ['complete', 'death'], ({ Part, batch }) => batch([Part.job('dies')])],
  ['it is sealed', ['complete', 'success'], ({ batch }) => batch([])],
  [
    'it is cancelled',
    ['complete'],
    async ({ Part, batch }, admin) => {
      const made = await batch([Part.set({ queue: 'unserved' }).job()]);
      await admin.cancelBatch(made.id);
      return made;
    },
  ],
])(
  'callbacks that Redis refuses as %s are reported, and come later',
  async ([, expected, make], { app, redis }) => {
    const [tools, errors] = [kit(app), []];
    app.on('error', ({ message }) => errors.push(message));
    await redis.set('schedule', 'a string');
    const { id } = await make(tools, app.admin);
    await app.start({ queues: ['default'], lease: '2s' });
    await expect.poll(() => errors).toContainEqual(expect.stringContaining("a batch's callback"));
    await redis.del('schedule');

    await expect.poll(() => tools.events(id)).toEqual(expected);
    expect(await redis.exists('yardmaster:failed-hooks', 'schedule')).toBe(0);
  },
);

test('a job that runs twice counts once', async ({ app, redis }) => {
  const { Part, events, batch } = kit(app);
  const { id } = await batch([Part.job(), Part.set({ queue: 'golf' }).job()]);
  await redis.lpush('queue:default', await redis.lindex('queue:default', 0));
  const server = await app.start({ queues: ['default'] });
  await expect.poll(() => redis.get('stat:processed')).toBe('2');
  expect(await app.admin.batch(id)).toMatchObject({ state: 'running', succeeded: 1, pending: 1 });
  await server.stop();
  await app.start();
  await drained(redis);
  expect(events(id)).toEqual(['complete', 'success']);
});

test('a dead job that is retried can die again, and can still bring success', async ({ app, redis }) => {
  let runs = 0;
  const { Part, heard, events, batch } = kit(app, {
    perform: () => ++runs < 3 && Promise.reject(new Fatal('no')),
  });
  const { id } = await batch([Part.job()]);
  await app.start();
  await drained(redis);
  const [{ jid }] = await redis.inSet('dead');
  expect(await app.admin.batch(id)).toMatchObject({ state: 'complete', failed: 1, failedJids: [jid] });
  expect(await daysLeft(redis)).toEqual(new Set([180]));

  await retryDead(redis);
  await drained(redis);
  expect(events(id)).toEqual(['complete', 'death']);
  const job = await retryDead(redis);
  await redis.lpush('queue:default', job);
  await drained(redis);
  expect(heard.slice(2)).toEqual([{ on: 'success', id, ...NONE, total: 1, succeeded: 1 }]);
  expect(await daysLeft(redis)).toEqual(new Set([1]));
});

test('members add to their batch, and a callback starts the next', async ({ app, redis }) => {
  const { Part, heard, batch } = kit(app);
  const seen = [];
  const Crawl = app.worker({
    name: 'Crawl',
    async perform(job, depth) {
      if (depth === 0) seen.push(await job.batch.counts());
      if (depth < 3) await job.batch.add([Crawl.job(depth + 1), Crawl.job(depth + 1)]);
      // An ordinary enqueue is no member.
      await Part.performAsync('dies');
    },
  });
  const Next = app.worker({
    name: 'Next',
    async perform(job) {
      seen.push(await job.batch.counts());
      await batch([Part.job()], { onComplete: undefined });
    },
  });
  await app.batch({ jobs: [Crawl.job(0)], onSuccess: Next.job() });
  await app.start();
  await drained(redis);
  expect(seen).toEqual([
    { ...NONE, total: 1, pending: 1 },
    { ...NONE, total: 15, succeeded: 15 },
  ]);
  expect(heard).toMatchObject([{ on: 'success', total: 1 }]);
});

test('a callback that adds to its batch is told what to do instead', async ({ app, redis }) => {
  const messages = [];
  app.on('error', (error) => messages.push(error.message));
  const Adds = app.worker({ name: 'Adds', retry: false, perform: (job) => job.batch.add([]) });
  await app.batch({ jobs: [], onComplete: Adds.job() });
  await app.start();
  await drained(redis);
  expect(messages).toEqual([expect.stringContaining('app.batch()')]);
});

test('a job dropped as a duplicate, or by middleware, is no member', async ({ app, redis }) => {
  const { Part, heard, batch } = kit(app, { deduplicate: true, concurrency: { limit: 1 } });
  app.useClient((job, next) => job.args[0] !== 'vetoed' && next());
  await Part.performAsync('earlier');
  await batch(['earlier', 'vetoed', 1, 1, 2, 3].map((each) => Part.job(each)));
  await app.start();
  await drained(redis);
  expect(heard).toMatchObject([1, 2].map(() => ({ total: 4, succeeded: 4 })));
});

test('members that expire, time out or are cancelled all end, and a callback keeps its result', async ({
  app,
}) => {
  const { Part, batch } = kit(app);
  const Slow = app.worker({
    name: 'Slow',
    timeout: '10ms',
    retry: 0,
    perform: (job) => once(job.signal, 'abort'),
  });
  const Sum = app.worker({ name: 'Sum', keepResult: '1m', perform: (job) => job.batch.counts() });
  const jids = [];
  app.useClient((job, next) => jids.push(job.jid) && next());
  const { id } = await batch([Part.set({ expiresIn: '1ms' }).job(), Slow.job(), Part.job()], {
    onComplete: Sum.job(),
  });
  await app.admin.cancel(jids.at(-1));
  await app.start();
  await expect.poll(async () => (await app.admin.batch(id)).state).toBe('complete');
  const { jid } = (await app.admin.batch(id)).callbacks.onComplete;
  expect(await Sum.result(jid)).toEqual({ ...NONE, total: 3, failed: 1, dropped: 2 });
});

test('a callback is routed when it is enqueued, and keeps its context, delay and lock', async ({
  app,
  newApp,
  redis,
}) => {
  const { Part } = kit(app);
  const report = { name: 'Report', deduplicate: { until: 'executed' } };
  const Report = app.worker(report);
  const callbacks = { onSuccess: Report.job(1), onComplete: Report.set({ delay: '1h' }).job(2) };
  const { id } = await app.withContext({ tenant: 7 }, () => app.batch({ jobs: [Part.job()], ...callbacks }));
  expect(await redis.keys('yardmaster:lock:*')).toEqual([]);

  const later = newApp({ queueRouting: { golf: 'worker_name=Report' } });
  kit(later);
  later.worker(report);
  const startedAt = Date.now();
  await later.start({ queues: ['default'] });
  const { jid } = (await app.admin.batch(id)).callbacks.onSuccess;
  await expect.poll(() => redis.queued('golf')).toMatchObject([{ jid, args: [1], context: { tenant: 7 } }]);
  expect(await Report.set({ context: { tenant: 7 } }).performAsync(1)).toBe(jid);
  expect((await redis.zrange('schedule', 0, 0, 'WITHSCORES'))[1] * 1000).toBeGreaterThan(
    startedAt + 3_600_000,
  );
});

test('a batch with a bad option or callback is refused, and leaves nothing', async ({
  app,
  newApp,
  redis,
}) => {
  const { Part, Told, batch } = kit(app);
  const Strict = app.worker({ name: 'Strict', args: z.tuple([z.string()]) });
  app.useClient((job, next) => (job.args[0] === 'forbidden' ? Promise.reject(new Error('Not you')) : next()));
  for (const [options, message] of [
    [{ onSuccess: Told.job(new Date()) }, /Date/],
    [{ onDeath: Strict.job(7) }, /Strict/],
    [{ onComplete: Told.job('forbidden') }, /Not you/],
    [{ onComplete: () => {} }, /onComplete must be a job made by/],
    [{ onSuccess: newApp().worker({ name: 'Told' }).job() }, /another app/],
    [{ onSucess: Told.job() }, /Did you mean "onSuccess"/],
    [{ jobs: undefined }, /needs jobs/],
    [{ jobs: Part.job() }, /jobs must be a list or other iterable/],
    [{ jobs: [Part.job(), 7] }, /jobs\[1\] must be a job made by/],
  ]) {
    await expect(batch([Part.job()], options)).rejects.toThrow(message);
  }
  expect([await redis.keys('queue:*'), await redis.keys('yardmaster:batch*')]).toEqual([[], []]);
});

test('a stream runs as it comes, and its batch completes only once it has ended', async ({ app, redis }) => {
  const { Part, heard, batch } = kit(app);
  const rest = latch();
  async function* parts() {
    yield Part.job();
    await rest;
    for (let n = 1; n < 20_000; n++) yield Part.job(n);
  }
  await app.start();
  const creating = batch(parts());
  await expect.poll(() => app.admin.batches()).toMatchObject([{ state: 'adding', succeeded: 1, pending: 0 }]);
  await drained(redis);
  expect(heard).toEqual([]);
  rest.open();
  await creating;
  await expect.poll(() => heard).toMatchObject([1, 2].map(() => ({ total: 20_000, succeeded: 20_000 })));
});

test('a creator that throws leaves an abandoned batch, which expires or can be cancelled', async ({
  app,
  redis,
}) => {
  const { Part, events, batch } = kit(app);
  function* parts() {
    yield* range(1000).map((n) => Part.job(n));
    throw new Error('The file is cut short');
  }
  const error = await batch(parts()).catch((thrown) => thrown);
  expect([error instanceof BatchError, error.cause.message]).toEqual([true, 'The file is cut short']);
  expect(await daysLeft(redis)).toEqual(new Set([180]));
  await app.start();
  await drained(redis);
  expect(await app.admin.batch(error.id)).toMatchObject({ state: 'abandoned', succeeded: 1000 });
  expect([events(error.id), await daysLeft(redis)]).toEqual([[], new Set([1])]);
  await app.admin.cancelBatch(error.id);
  await expect.poll(() => events(error.id)).toEqual(['complete']);
});

test('so does one that is killed, once its lease has run out', async ({ app, project, redis }) => {
  project.write({
    'creator.js': `
      import { Yardmaster } from 'yardmaster';
      const app = new Yardmaster();
      const Part = app.worker({ name: 'Part' });
      async function* parts() { yield Part.job(); await new Promise((end) => setTimeout(end, 60_000)); }
      await app.batch({ jobs: parts() });`,
  });
  const creator = project.node(['creator.js']);
  await expect.poll(() => app.admin.batches()).toMatchObject([{ state: 'adding', total: 1 }]);
  creator.kill('SIGKILL');
  await creator.exited;
  const [{ id }] = await app.admin.batches();
  await redis.hincrby(`yardmaster:batch:${id}`, 'openUntil', -60_000);
  expect((await app.admin.batch(id)).state).toBe('abandoned');
});

test('a creator is told if Redis loses its batch', async ({ app, redis }) => {
  const { Part, batch } = kit(app);
  async function* parts() {
    await redis.flushall();
    yield Part.job();
  }
  await expect(batch(parts())).rejects.toMatchObject({ code: 'UNKNOWN_BATCH' });
  expect([await redis.llen('queue:default'), await redis.keys('yardmaster:batch*')]).toEqual([1, []]);
});

test('with every other reply lost, each job counts once and each callback comes once', async ({
  newApp,
  proxy,
  redis,
}) => {
  const app = newApp({ redis: proxy.url });
  const { Part, heard, batch } = kit(app);
  const answered = new Set();
  proxy.on('reply', ({ name, args, reply, wire }) => {
    const call = String(args);
    if (!/^(open|tend|enqueue|turn)$/.test(name) || /NOSCRIPT/.test(reply) || answered.has(call)) return;
    answered.add(call);
    wire.cut();
  });
  await batch([...range(20).map((n) => Part.job(n)), Part.job('dies')]);
  await batch([]);
  await app.start();
  await drained(redis);
  expect(heard.map(({ on, total, failed }) => `${on} ${failed}/${total}`).sort()).toEqual([
    'complete 0/0',
    'complete 1/21',
    'death 1/21',
    'success 0/0',
  ]);
});

test('a workflow in a thread capsule survives the crash of its server', async ({ app, project, redis }) => {
  project.write({
    'jobs.js': `
      import { existsSync, writeFileSync } from 'node:fs';
      import { Yardmaster } from 'yardmaster';
      const capsules = { cpu: { queues: ['golf'], threads: true, concurrency: 1 } };
      export const app = new Yardmaster({ lease: '2s', queueRouting: { golf: '*' }, capsules });
      const Part = app.worker({ name: 'Part', async perform(job, n) {
        if (n === 0) await job.batch.add([Part.job(1), Part.job(2)]);
        if (n === 2 && !existsSync('crashed')) { writeFileSync('crashed', ''); process.kill(process.pid, 'SIGKILL'); }
      } });
      const Done = app.worker({ name: 'Done', perform: (job) => job.log.info('Counted', { ...job.batch }) });
      app.worker({ name: 'Begin', perform: () => app.batch({ jobs: [Part.job(0)], onSuccess: Done.job() }) });`,
  });
  await app.push({ worker: 'Begin', queue: 'golf' });
  await project.yardmaster(['run', '-r', 'jobs.js']).exited;
  const server = await project.serve(['-r', 'jobs.js']);
  await drained(redis);
  await expect
    .poll(() => server.logs.filter(({ msg }) => msg === 'Counted'))
    .toMatchObject([{ succeeded: 3 }]);
});

test('inside a transaction a batch goes out whole, or leaves nothing', async ({ app, redis }) => {
  const { Part, heard, batch } = kit(app);
  await app.start();
  const rolledBack = app.transactional(async () => {
    await batch([Part.job()]);
    throw new Error('Rolled back');
  });
  await expect(rolledBack).rejects.toThrow('Rolled back');
  await app.transactional(async () => {
    await app.transactional(() => batch(range(2500).map((n) => Part.job(n))));
    expect(await redis.keys('yardmaster:batch*')).toEqual([]);
  });
  await drained(redis);
  expect(heard).toMatchObject([1, 2].map(() => ({ total: 2500, succeeded: 2500 })));

  const { id } = await app.transactional(() => app.batch({ jobs: [] }));
  expect((await app.admin.batch(id)).state).toBe('succeeded');
});

test('closing the app waits for a batch that is being made from a list', async ({ app, newApp }) => {
  const { Part, batch } = kit(app);
  const creating = batch(range(2500).map((n) => Part.job(n)));
  await app.close();
  expect(await newApp().admin.batch((await creating).id)).toMatchObject({ state: 'running', pending: 2500 });
});

test.for(['cancelBatch', 'cancel'])(
  'admin.%s stops running and waiting members, and onComplete still comes',
  async (method, { app, newApp, redis }) => {
    const started = [];
    const perform = async (job, n) => {
      started.push(n);
      await once(job.signal, 'abort');
      await job.batch.add([Part.job('late')]);
    };
    const { Part, heard, batch } = kit(app, { perform, concurrency: { limit: 1 } });
    const { id } = await batch([...range(10).map((n) => Part.job(n)), Part.set({ delay: '1h' }).job(10)]);
    await app.start();
    await expect.poll(() => started).toEqual([0]);

    await newApp().admin[method](id);
    await expect.poll(() => heard).toEqual([{ on: 'complete', id, ...NONE, total: 11, dropped: 11 }]);
    expect(await app.admin.batch(id)).toMatchObject({ state: 'cancelled', dropped: 10, pending: 1 });

    await redis.lpush('queue:default', (await redis.zpopmin('schedule'))[0]);
    await drained(redis);
    expect([started, heard.length, await redis.zcard('yardmaster:cancelled')]).toEqual([[0], 1, 0]);
    expect(await daysLeft(redis)).toEqual(new Set([1]));
  },
);

test('operators page through batches, unfinished ones first, and a wrong id is explained', async ({
  app,
}) => {
  const { Part, batch } = kit(app);
  const [running, finished] = [await batch([Part.job()]), await batch([])];
  await app.admin.cancelBatch(finished.id);
  expect(await app.admin.batches({ limit: 1 })).toMatchObject([running]);
  expect(await app.admin.batches({ offset: 1 })).toMatchObject([{ ...finished, state: 'succeeded' }]);
  expect(await app.admin.batch('0'.repeat(24))).toBeNull();
  await expect(app.admin.cancelBatch('0'.repeat(24))).rejects.toThrow('Redis has no batch');
  await expect(app.admin.batch('nightly')).rejects.toThrow('24 hex digits');
});
