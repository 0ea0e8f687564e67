import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { range, test } from './faults/fleet.js';
import { latch } from './support/fixtures.js';
import { fillQueue, fillSet, job, jobsOf } from './support/jobs.js';
import { expiryOf } from './support/leftovers.js';

const MARKS = 'yardmaster:cancelled';
const DAY = 86_400_000;
/** Servers that beat often, and take no job. */
const IDLE = { lease: '2s', queues: ['idle'] };

/** Makes the marks older than their grace, and resolves to the marks that the next audit leaves. */
async function audited(redis) {
  const ghost = crypto.randomUUID();
  await redis.zadd(MARKS, 0, ghost);
  const names = await redis.zrange(MARKS, 0, -1);
  await redis.zadd(MARKS, ...names.flatMap((name, n) => [n + 1, name]));
  await redis.hdel('yardmaster:audit', 'checked');
  await expect.poll(() => redis.zscore(MARKS, ghost)).toBeNull();
  return (await redis.zrange(MARKS, 0, -1)).sort();
}

/** A server that has claimed a job, and is frozen. */
async function freezeWith(redis, claimed) {
  await redis
    .multi()
    .zadd('yardmaster:leases', 9e12, 'frozen')
    .hset('yardmaster:process:frozen', 'lease', 10_000)
    .hset('frozen', 'audits', 'true')
    .zadd('yardmaster:claims:frozen', 1, 'default:1:default')
    .rpush('yardmaster:claim:frozen:default:1:default', claimed)
    .exec();
}

describe('a mark', () => {
  test('is kept young while an open transaction holds its job', async ({ app, redis }) => {
    const Mail = app.worker({ name: 'Mail' });
    await app.transactional(async () => {
      const jid = await Mail.performAsync();
      await app.admin.cancel(jid);
      const made = Number(await redis.zscore(MARKS, jid));
      await expect
        .poll(async () => Number(await redis.zscore(MARKS, jid)), { timeout: 10_000 })
        .toBeGreaterThan(made);
    });
  });

  test('stays wherever its job waits, and goes if that is nowhere', async ({ app, redis }) => {
    const jids = [];
    app.useClient((job, next) => jids.push(job.jid) && next());
    const Part = app.worker({ name: 'Part', perform() {} });
    const Sync = app.worker({ name: 'Sync', deduplicate: { until: 'executed', rerun: true } });
    await app.admin.hold({ selector: 'worker_name=Part' });
    await app.batch({ jobs: [Part.set({ queue: 'idle' }).job()], onComplete: Part.job() });
    await Sync.performAsync();
    // As if that job had started, so that the next becomes its rerun.
    const [lock] = await redis.keys('yardmaster:lock:*');
    await redis.set(lock, (await redis.get(lock)).replace(/ expires:\d+/, ''));
    await Sync.performAsync();
    await Part.performIn('365d');
    await fillSet(redis, 'retry', [job(1)]);
    await fillSet(redis, 'dead', [job(2)]);
    await redis.lpush('queue:unlisted', job(3, { args: ['x'.repeat(100_000)] }));
    await freezeWith(redis, job(4));
    await app.start(IDLE);
    await expect.poll(() => redis.hvals('yardmaster:gated')).toEqual(['1']);

    const waiting = [...jids, 'j1', 'j2', 'j3', 'j4'].sort();
    for (const jid of [...waiting, 'ended']) await app.admin.cancel(jid);
    expect(await audited(redis)).toEqual(waiting);
  });

  test('stays, however its job moves during the audit', async ({ newApp, proxy, redis }) => {
    const { admin } = newApp();
    const fromQueue = (json) => redis.lrem('queue:default', 0, json);
    const MOVES = {
      runNow: (jid) => admin.runNow(jid),
      retry: (jid) => admin.retry(jid),
      kill: (jid) => admin.kill(jid),
      claim: async (_jid, json) => (await fromQueue(json)) && freezeWith(redis, json),
      async reroute() {
        await admin.release((await admin.reroute({ queue: 'default', to: 'a', force: true })).id);
      },
      async recover() {
        await redis.zadd('yardmaster:leases', 'XX', 0, 'frozen');
        const rescuer = newApp();
        await rescuer.start(IDLE);
        await expect.poll(() => redis.zscore('yardmaster:leases', 'frozen')).toBeNull();
        await rescuer.close();
      },
    };
    // Each move comes just before one of the audit's steps.
    const STEPS = ['scheduled', 'retrying', 'dead', 'queued', 'find-lines'];
    const plan = fc.tuple(
      fc.constantFrom('schedule', 'retry', 'dead', 'queue'),
      fc.dictionary(fc.constantFrom(...STEPS), fc.constantFrom(...Object.keys(MOVES)), { minKeys: 2 }),
    );
    const plans = [
      ['queue', { queued: 'kill' }],
      ['queue', { queued: 'reroute' }],
      ['queue', { queued: 'claim', 'find-lines': 'recover' }],
      ...fc.sample(plan, { seed: 4, numRuns: 7 }),
    ];
    await fillQueue(redis, 'other', [job('other')]);
    await newApp({ redis: proxy.url }).start({ ...IDLE, lease: '4s' });

    for (const [n, [start, moves]] of plans.entries()) {
      const [jid, json] = [`j${n}`, job(n)];
      await (start === 'queue' ? fillQueue(redis, 'default', [json]) : fillSet(redis, start, [json]));
      const pauseAt = (step) =>
        proxy.next(
          'request',
          ({ name, args }) => name === step || (name === 'measure' && args[0] === step),
          ({ wire }) => {
            proxy.mode = 'refusing';
            wire.cut();
          },
        );
      // The second mark keeps the audit going once it has found the job.
      await redis.zadd(MARKS, 1, jid, 2, 'ghost');
      await redis.hdel('yardmaster:audit', 'checked', 'nextAt');
      const ended = proxy.next(
        'reply',
        ({ name, reply }) => name === 'end' && !/NOSCRIPT/.test(reply),
        () => true,
      );
      for (const step of STEPS.filter((each) => moves[each])) {
        const paused = pauseAt(step);
        proxy.restore();
        if (await Promise.race([paused, ended])) {
          proxy.removeAllListeners('request');
          break;
        }
        await MOVES[moves[step]](jid, json).catch((error) => expect(error.code).toBe('ACTION_REFUSED'));
      }
      proxy.restore();
      await ended;

      expect(await redis.zscore(MARKS, jid), JSON.stringify([start, moves])).toBe('1');
      await redis.del(MARKS, 'queue:default', 'queue:a', 'schedule', 'retry', 'dead');
      await redis.del('yardmaster:claim:frozen:default:1:default', 'yardmaster:claims:frozen');
    }
  });

  test.for([
    ['an enqueue is staged', 'yardmaster:staged', (redis) => redis.sadd('yardmaster:staged', 'one')],
    [
      'an earlier release serves',
      'yardmaster:leases',
      (redis) => redis.zadd('yardmaster:leases', 9e12, 'old'),
    ],
  ])('stays while %s', async ([, key, obscure], { newApp, proxy, redis }) => {
    await obscure(redis);
    await redis.zadd(MARKS, 1, 'unseen');
    const replies = [];
    proxy.on('reply', ({ name, reply }) => name === 'beat' && replies.push(reply));
    await newApp({ redis: proxy.url }).start(IDLE);
    await expect.poll(() => replies.length).toBeGreaterThan(3);
    expect(await redis.exists(MARKS)).toBe(1);
    await (key.endsWith('leases') ? redis.zrem(key, 'old') : redis.del(key));
    await expect.poll(() => redis.exists(MARKS)).toBe(0);
  });

  test('goes on a busy server, which then forgets it too', async ({ app, redis }) => {
    const ran = latch();
    const Again = app.worker({ name: 'Again', perform: () => Again.performAsync().catch(() => {}) });
    app.worker({ name: 'Webhook', perform: () => ran.open() });
    await redis.zadd(MARKS, ...range(12_000).flatMap((n) => [n + 1, `j${n}`]));
    await Again.performBulk(range(200).map(() => []));
    await app.start({ lease: '2s' });

    await expect.poll(() => redis.exists(MARKS)).toBe(0);
    await redis.lpush('queue:default', job(7));
    await ran;
  });

  test('whose job has been found is not looked for again soon', async ({ newApp, proxy, redis }) => {
    const calls = [];
    await fillSet(redis, 'schedule', jobsOf(5000));
    await redis.zadd(MARKS, 1, 'j4999');
    proxy.on('reply', ({ name }) => calls.push(name));
    await newApp({ redis: proxy.url }).start(IDLE);
    await expect.poll(() => redis.hexists('yardmaster:audit', 'checked')).toBe(1);
    calls.length = 0;
    await expect.poll(() => calls.filter((name) => name === 'beat').length).toBeGreaterThan(3);
    expect(calls).not.toContain('read');
  });
});

describe('a batch', () => {
  async function makeBatch(app) {
    const Part = app.worker({ name: 'Part' });
    const heard = [];
    const Told = app.worker({
      name: 'Told',
      queue: 'idle',
      perform: (job, on) => heard.push({ on, ...job.batch }),
    });
    const callbacks = { onSuccess: Told.job('success'), onComplete: Told.job('complete') };
    return { heard, ...(await app.batch({ jobs: [Part.job(1), Part.job(2)], ...callbacks })) };
  }

  async function makeOverdue(redis, id) {
    await redis.zadd('yardmaster:batches', 1, id);
    await redis.zadd('yardmaster:expiries', 1, `yardmaster:batch:${id}`);
  }

  test('is kept while a member waits, and ends once another tool has deleted them', async ({
    app,
    redis,
  }) => {
    const { id, heard } = await makeBatch(app);
    await makeOverdue(redis, id);
    await app.start(IDLE);
    await expect
      .poll(() => expiryOf(redis, `yardmaster:batch:${id}`))
      .toBeGreaterThan(Date.now() + 179 * DAY);
    expect(await app.admin.batch(id)).toMatchObject({ state: 'running', pending: 2 });

    await redis.del('queue:default');
    await makeOverdue(redis, id);
    await expect.poll(() => heard).toMatchObject([{ on: 'complete', dropped: 2, pending: 0 }]);
    expect(await redis.keys('yardmaster:batch*')).toEqual([]);
  });

  test('that is cancelled keeps its mark for as long as it has a member', async ({ app, redis }) => {
    const { id } = await makeBatch(app);
    await app.admin.cancelBatch(id);
    await app.start(IDLE);
    expect(await audited(redis)).toEqual([`batch:${id}`]);

    await redis.del('queue:default');
    expect(await audited(redis)).toEqual([]);
    expect(await app.admin.batch(id)).toMatchObject({ state: 'cancelled', dropped: 2, pending: 0 });
  });
});
