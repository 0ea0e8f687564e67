import { hostname, userInfo } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect } from 'vitest';
import { latch, test } from './support/fixtures.js';
import { gateKeys, parked, pushForeign, range, shortestWindow } from './support/gates.js';

const HOOK = { selector: 'worker_name=Hook' };
const ACME = { ...HOOK, args: { '0.tenant': 'acme' } };
const numbered = (count) => range(count).map((n) => [n]);

/** Defines a worker that notes each run in `runs`. */
function recorder(app, runs, options = {}) {
  return app.worker({
    name: 'Hook',
    perform({ jid, queue, attempt }, arg) {
      runs.push({ jid, queue, attempt, arg, at: performance.now() });
    },
    ...options,
  });
}

const column = (runs, name) => runs.map((run) => run[name]);

describe('a hold', () => {
  test('keeps one tenant’s jobs, old and new and from any client, and lets the others by', async ({
    app,
    redis,
  }) => {
    const runs = [];
    const Hook = recorder(app, runs);
    const early = await Hook.performBulk(range(2000).map((n) => [{ tenant: 'acme', n }]));
    const rule = await app.admin.hold({ ...ACME, reason: 'flood' });
    await app.start({ concurrency: 1 });
    await pushForeign(redis, 'Hook', [[{ tenant: 'acme' }]], { jid: 'ruby', retry_count: 2 });
    const others = await Hook.performBulk([[{ tenant: 'other' }], ['acme'], []]);

    await expect.poll(() => column(runs, 'jid')).toEqual(others);
    const by = `${userInfo().username}@${hostname()}`;
    expect(rule).toMatchObject({ action: 'hold', workers: ['Hook'], by, warnings: [] });
    await expect
      .poll(() => app.admin.rules())
      .toMatchObject([{ id: rule.id, state: 'live', reason: 'flood', hits: 2001, waiting: 2001 }]);

    await app.admin.release(rule.id, { by: 'ops' });
    await expect.poll(() => column(runs, 'jid')).toEqual([...others, ...early, 'ruby']);
    expect([runs[3].attempt, runs.at(-1).attempt]).toEqual([1, 4]);
    await expect.poll(() => gateKeys(redis)).toEqual([]);
    expect(await app.admin.rules()).toEqual([]);
    expect(await app.admin.rules({ all: true })).toMatchObject([
      { state: 'ended', releasedBy: 'ops', hits: 2001 },
    ]);
  });

  test('keeps the order when several servers set its jobs aside', async ({ newApp, redis }) => {
    const runs = [];
    const apps = range(4).map(() => newApp());
    const [Hook] = apps.map((app) => recorder(app, runs));
    const { id } = await apps[0].admin.hold(HOOK);
    const servers = await Promise.all(apps.slice(1).map((app) => app.start()));
    await Hook.performBulk(numbered(3000));
    await expect.poll(() => parked(redis)).toEqual({ default: 3000 });
    await Promise.all(servers.map((server) => server.stop()));

    await apps[0].admin.release(id);
    await apps[0].start({ concurrency: 1 });
    await expect.poll(() => runs.length).toBe(3000);
    expect(column(runs, 'arg')).toEqual(range(3000));
  });

  test('lets no newcomer overtake the jobs that it is returning', async ({ app, redis }) => {
    const [ran, go] = [[], latch()];
    const Hook = app.worker({ name: 'Hook', perform: (_job, n) => ran.push(n) && go });
    const { id } = await app.admin.hold(HOOK);
    await app.start({ concurrency: 1 });
    await Hook.performBulk(numbered(3000));
    await expect.poll(() => parked(redis)).toEqual({ default: 3000 });
    await app.admin.release(id);
    await Hook.performAsync('late');
    go.open();
    await expect.poll(() => ran.length).toBe(3001);
    expect(ran.at(-1)).toBe('late');
  });

  test('expires by itself, and returns its jobs at the rate it was given', async ({ app, redis }) => {
    const runs = [];
    await recorder(app, runs).performBulk(numbered(20));
    const madeAt = performance.now();
    await app.admin.hold({ ...HOOK, for: '500ms', releaseRate: '5/100ms' });
    await app.start();

    await expect.poll(() => column(runs, 'arg')).toEqual(range(20));
    expect(runs[0].at - madeAt).toBeGreaterThanOrEqual(499);
    expect(shortestWindow(column(runs, 'at'), 5)).toBeGreaterThanOrEqual(100);
    await expect.poll(() => gateKeys(redis)).toEqual([]);
    const [rule] = await app.admin.rules({ all: true });
    expect([rule.state, rule.endedAt, rule.releasedBy]).toEqual(['ended', rule.expiresAt, undefined]);
  });

  test('released at a rate, paces jobs that no server had reached, and no new ones', async ({ app }) => {
    const runs = [];
    const Hook = recorder(app, runs);
    const { id } = await app.admin.hold(HOOK);
    await Hook.performBulk(numbered(10));
    await app.admin.release(id, { rate: { limit: 3, per: '1h' } });
    await app.start();
    await expect.poll(() => app.admin.rules()).toMatchObject([{ state: 'leaving', waiting: 7 }]);
    await Hook.performAsync('new');
    await expect.poll(() => column(runs, 'arg')).toEqual([0, 1, 2, 'new']);

    await app.admin.release(id);
    await expect.poll(() => column(runs, 'arg').slice(4)).toEqual(range(10).slice(3));
  });

  test('released at a rate, paces jobs that are far back in their queue, whatever is in their arguments', async ({
    app,
    redis,
  }) => {
    const runs = [];
    const Hook = recorder(app, runs);
    const Slow = app.worker({ name: 'Slow', perform: () => sleep(100) });
    const { id } = await app.admin.hold(HOOK);
    await Slow.performBulk(range(15).map(() => [{ enqueued_at: 4e9 }]));
    await Hook.performBulk(numbered(6));
    await app.admin.release(id, { rate: '2/100ms' });
    await app.start({ concurrency: 1 });

    await expect.poll(() => column(runs, 'arg')).toEqual(range(6));
    expect(shortestWindow(column(runs, 'at'), 2)).toBeGreaterThanOrEqual(100);
    await expect.poll(() => gateKeys(redis)).toEqual([]);
  });

  test('binds the jobs that a busy server has claimed ahead', async ({ app, newApp, redis }) => {
    const runs = [];
    await recorder(app, runs).performBulk(numbered(60_000));
    // Quick enough to be claimed ahead, and slow enough to outlast the making of the rule.
    app.useServer((_job, next) => {
      for (const end = performance.now() + 0.1; performance.now() < end; );
      return next();
    });
    const operator = newApp();
    await app.start({ concurrency: 10 });
    await operator.admin.hold(HOOK);
    const madeAt = performance.now();
    await expect.poll(async () => (await parked(redis)).default + runs.length).toBe(60_000);
    expect(runs.filter(({ at }) => at > madeAt + 100)).toEqual([]);
  });

  test('is not dodged by jobs that waited at a limit', async ({ app, redis }) => {
    const [ran, go] = [[], latch()];
    const perform = (_job, n) => ran.push(n) && go;
    await app.worker({ name: 'Hook', concurrency: { limit: 1 }, perform }).performBulk(numbered(20));
    await app.start();
    await expect.poll(() => parked(redis)).toEqual({ default: 19 });
    const { id } = await app.admin.hold(HOOK);
    go.open();
    await expect.poll(() => app.admin.rules()).toMatchObject([{ waiting: 19 }]);
    expect(ran).toEqual([0]);
    await app.admin.release(id);
    await expect.poll(() => ran).toEqual(range(20));
  });

  test('of one queue pauses every worker there, unknown ones too', async ({ app, redis }) => {
    const runs = [];
    const Hook = recorder(app, runs);
    expect(await app.admin.hold({ queue: 'default' })).toMatchObject({ selector: '*' });
    await pushForeign(redis, 'Stranger', [[]]);
    await Hook.performAsync();
    await Hook.set({ queue: 'golf' }).performAsync();
    await app.start();
    await expect.poll(() => parked(redis)).toEqual({ default: 2 });
    await expect.poll(() => column(runs, 'queue')).toEqual(['golf']);
  });

  test.for(['Hook', 'OldHook'])(
    'of %s covers the worker under each of its names',
    async (name, { app, redis }) => {
      await recorder(app, [], { aliases: ['OldHook'] }).performAsync();
      await pushForeign(redis, 'OldHook', [[]]);
      expect((await app.admin.hold({ selector: `worker_name=${name}` })).workers).toEqual(['Hook']);
      await app.start();
      await expect.poll(() => parked(redis)).toEqual({ default: 2 });
    },
  );
});

describe('a throttle', () => {
  test('gives several workers one rate, across servers', async ({ newApp }) => {
    const runs = [];
    const apps = range(2).map(() => newApp());
    const [workers] = apps.map((app) =>
      ['A', 'B'].map((name) => recorder(app, runs, { name, tags: ['import'] })),
    );
    await apps[0].admin.throttle({ selector: 'tags=import', rate: '6/100ms' });
    for (const worker of workers) await worker.performBulk(numbered(20));
    await Promise.all(apps.map((app) => app.start()));
    await expect.poll(() => runs.length).toBe(40);
    expect(shortestWindow(column(runs, 'at'), 6)).toBeGreaterThanOrEqual(100);
  });

  test('adds to other throttles and to the worker’s limits, until it is released', async ({ app, redis }) => {
    const [running, go] = [[], latch()];
    const perform = (_job, n) => running.push(n) && go;
    await app.worker({ name: 'Hook', concurrency: { limit: 4 }, perform }).performBulk(numbered(10));
    const rules = [];
    for (const concurrency of [2, 3]) rules.push(await app.admin.throttle({ ...HOOK, concurrency }));
    await app.start({ concurrency: 10 });
    for (const limit of [2, 3, 4]) {
      await expect
        .poll(async () => [running, await parked(redis)])
        .toEqual([range(limit), { default: 10 - limit }]);
      if (rules.length > 0) await app.admin.release(rules.shift().id);
    }
    go.open();
    await expect.poll(() => gateKeys(redis)).toEqual([]);
    expect(running).toEqual(range(10));
  });
});

describe('a reroute', () => {
  test('moves queued jobs though their queue has no server, and later ones as they come', async ({
    app,
    redis,
  }) => {
    const runs = [];
    const Hook = recorder(app, runs);
    await Hook.performBulk(numbered(1200));
    await pushForeign(redis, 'Other', [[]]);
    await app.start({ queues: ['golf'], concurrency: 1 });
    expect(await app.admin.reroute({ ...HOOK, to: 'golf' })).toMatchObject({ hits: 1200 });
    await expect.poll(() => column(runs, 'arg')).toEqual(range(1200));
    expect(await redis.queued('default')).toMatchObject([{ class: 'Other' }]);

    await app.start({ queues: ['default'] });
    await Hook.performIn('10ms', 'later');
    await expect.poll(() => runs.at(-1)).toMatchObject({ arg: 'later', queue: 'golf', attempt: 1 });
  });

  test('takes along the jobs that wait at a limit, in order', async ({ app, redis }) => {
    const [ran, go] = [[], latch()];
    const perform = (job, n) => ran.push([n, job.queue]) && go;
    await app.worker({ name: 'Hook', concurrency: { limit: 1 }, perform }).performBulk(numbered(4));
    await app.start();
    await expect.poll(() => parked(redis)).toEqual({ default: 3 });
    await app.admin.reroute({ ...HOOK, to: 'golf' });
    expect(await parked(redis)).toEqual({ golf: 3 });
    go.open();
    await expect.poll(() => ran).toEqual(range(4).map((n) => [n, n ? 'golf' : 'default']));
    await expect.poll(() => gateKeys(redis)).toEqual([]);
  });

  test('cannot loop', async ({ app }) => {
    const runs = [];
    const Hook = recorder(app, runs);
    await app.start();
    const circle = ['default', 'golf', 'hotel'];
    for (const [n, queue] of circle.entries()) await app.admin.reroute({ queue, to: circle[(n + 1) % 3] });
    for (const queue of circle) await Hook.set({ queue }).performAsync();
    await expect.poll(() => column(runs, 'queue')).toEqual(['default', 'default', 'default']);
    await expect.poll(async () => column(await app.admin.rules(), 'hits')).toEqual([3, 2, 1]);
  });
});

describe('a drop', () => {
  test('removes a flood that is held, frees its locks, and spares the rest', async ({ app, redis }) => {
    const runs = [];
    const Hook = recorder(app, runs, { deduplicate: true });
    const hold = await app.admin.hold(HOOK);
    await Hook.performBulk(range(1500).map((n) => [{ tenant: n === 700 ? 'other' : 'acme', n }]));
    await app.start();
    await expect.poll(() => parked(redis)).toEqual({ default: 1500 });

    const drop = await app.admin.drop(ACME);
    expect([drop.hits, await parked(redis)]).toEqual([1499, { default: 1 }]);
    await Hook.performAsync({ tenant: 'acme', n: 0 });
    await expect.poll(() => app.admin.rules()).toMatchObject([{ hits: 1500 }, { waiting: 1 }]);
    expect(await redis.keys('yardmaster:lock:*')).toHaveLength(1);
    await app.admin.release(hold.id);
    await expect.poll(() => column(runs, 'arg')).toEqual([{ tenant: 'other', n: 700 }]);
  });

  test('leaves no trace of the lines that it empties', async ({ app, redis }) => {
    const rateLimit = { limit: 1, per: '1h', key: (n) => n % 300 };
    await recorder(app, [], { rateLimit }).performBulk(numbered(1200));
    await app.start();
    await expect.poll(() => parked(redis)).toEqual({ default: 900 });
    expect((await app.admin.drop(HOOK)).hits).toBe(900);
    await expect.poll(() => gateKeys(redis)).toEqual([]);
  });
});

test('of overlapping rules, every hold must end, and then the newest reroute and the throttles apply', async ({
  app,
}) => {
  const runs = [];
  const Hook = recorder(app, runs);
  await app.start();
  const holds = [await app.admin.hold(HOOK), await app.admin.hold({ selector: '*' })];
  await app.admin.throttle({ ...HOOK, rate: '2/h' });
  await Hook.performBulk(numbered(5));
  const waiting = async () => column(await app.admin.rules(), 'waiting');
  await expect.poll(waiting).toEqual([0, 5, 0]);
  for (const to of ['golf', 'hotel']) expect((await app.admin.reroute({ ...HOOK, to })).hits).toBe(0);

  await app.admin.release(holds[1].id);
  await expect.poll(waiting).toEqual([0, 0, 0, 5]);
  await app.admin.release(holds[0].id);
  await expect.poll(waiting).toEqual([0, 0, 3]);
  await expect.poll(() => column(runs, 'queue')).toEqual(['hotel', 'hotel']);
});

test('a dry run counts the jobs in every state, and changes nothing', async ({ app, redis }) => {
  const Hook = recorder(app, []);
  const { id } = await app.admin.hold(HOOK);
  await Hook.performBulk(range(700).map((n) => [n % 7]));
  const server = await app.start();
  await expect.poll(() => parked(redis)).toEqual({ default: 700 });
  await server.stop();
  const [jid] = await Hook.performBulk([[3], [4]]);
  await Hook.performIn('1h', '3');
  await redis.zadd('retry', 4e9, '{"class":"Hook","args":[3],"jid":"a"}', 4e9, 'junk');

  const preview = await app.admin.drop({ ...HOOK, args: { 0: 3 }, dryRun: true });
  expect(preview).toMatchObject({ total: 103, jobs: { queued: 1, waiting: 100, scheduled: 1, retrying: 1 } });
  expect(preview.samples[0]).toEqual({ jid, worker: 'Hook', queue: 'default', state: 'queued' });
  expect((await app.admin.hold({ queue: 'golf', dryRun: true })).total).toBe(0);
  expect(await app.admin.rules({ all: true })).toMatchObject([{ id, waiting: 700 }]);
});

test('rules work on a full Redis', async ({ app, redis }) => {
  const runs = [];
  await recorder(app, runs).performBulk(range(300).map((n) => [n % 3]));
  const { id } = await app.admin.hold(HOOK);
  await app.start();
  await expect.poll(() => parked(redis)).toEqual({ default: 300 });
  await redis.config('SET', 'maxmemory', 1);

  expect((await app.admin.hold({ ...HOOK, dryRun: true })).total).toBe(300);
  expect((await app.admin.drop({ ...HOOK, args: { 0: 0 } })).hits).toBe(100);
  await app.admin.reroute({ ...HOOK, args: { 0: 1 }, to: 'golf' });
  await app.admin.release(id);
  await expect.poll(() => runs.length).toBe(200);
  expect(runs.filter(({ queue }) => queue === 'golf')).toHaveLength(100);
});

test('there are at most 100 rules, and 200 in the history', async ({ app }) => {
  recorder(app, []);
  for (const _ of range(205)) await app.admin.release((await app.admin.hold(HOOK)).id);
  await Promise.all(range(100).map((n) => app.admin.hold({ ...HOOK, args: { 0: n } })));
  await expect(app.admin.hold(HOOK)).rejects.toThrow(/100 rules already/);
  await expect(app.admin.hold({ ...HOOK, args: { 0: 7 } })).resolves.toMatchObject({ state: 'live' });
  expect(await app.admin.rules({ all: true })).toHaveLength(300);
});

describe('the same rule again', () => {
  test('is the one that stands, however many hosts ask at once', async ({ newApp }) => {
    const apps = range(4).map(() => newApp());
    const ask = (n) => {
      const [args, rate] =
        n % 2
          ? [{ 0: 1, '1.a': 2 }, '5/s']
          : [
              { '1.a': 2, 0: '1' },
              { limit: 5, per: '1000ms' },
            ];
      return apps[n % 4].admin.throttle({ ...HOOK, args, rate, by: `host-${n}`, force: true });
    };
    const rules = await Promise.all(range(120).map(ask));
    expect(new Set(column(rules, 'id')).size).toBe(1);

    const other = await apps[0].admin.throttle({ ...HOOK, args: { 0: 1 }, rate: '5/s', force: true });
    await apps[0].admin.release(rules[0].id);
    expect(new Set([rules[0].id, other.id, (await ask(0)).id]).size).toBe(3);
  });

  test('renews its end, for the jobs that wait too', async ({ app, redis }) => {
    const runs = [];
    await recorder(app, runs).performAsync(1);
    const first = await app.admin.hold({ ...HOOK, for: '1h' });
    await app.start();
    await expect.poll(() => app.admin.rules()).toMatchObject([{ waiting: 1 }]);

    const renewed = await app.admin.hold({ ...HOOK, for: '2h' });
    expect(renewed).toMatchObject({ id: first.id, createdAt: first.createdAt, waiting: 1 });
    expect(renewed.expiresAt).toBeGreaterThan(first.expiresAt + 3_600_000);
    expect(await app.admin.hold(HOOK)).not.toHaveProperty('expiresAt');
    expect(runs).toEqual([]);

    await app.admin.hold({ ...HOOK, for: '100ms' });
    await expect.poll(() => runs).toHaveLength(1);
    await expect.poll(() => gateKeys(redis)).toEqual([]);
  });

  test('wins again if it is a reroute, and keeps its count', async ({ app, redis }) => {
    await recorder(app, []).performAsync(1);
    const rules = [];
    for (const to of ['golf', 'echo', 'golf'])
      rules.push(await app.admin.reroute({ ...HOOK, to, force: true }));
    expect(rules[2]).toMatchObject({ id: rules[0].id, hits: 2 });
    expect(await redis.queued('golf')).toHaveLength(1);
  });
});

test.for([
  ['hold', { selector: 'worker_name=Hock' }, /matches no known worker. Did you mean "Hook"/],
  ['hold', { queue: 'defualt' }, /no queue defualt. Did you mean "default"/],
  ['reroute', { ...HOOK, to: 'golf' }, /No server is listening to queue golf/],
])('%s %j is refused unless forced', async ([action, options, message], { app }) => {
  recorder(app, []);
  await expect(app.admin[action](options)).rejects.toThrow(message);
  expect(await app.admin.rules()).toEqual([]);
  expect((await app.admin[action]({ ...options, force: true })).warnings).toEqual([
    expect.stringMatching(message),
  ]);
});

test('a rule about a queue that Sidekiq serves says so', async ({ app, redis }) => {
  recorder(app, []);
  await redis.sadd('processes', 'ruby:1:0');
  await redis.hset('ruby:1:0', { info: JSON.stringify({ queues: ['golf'] }), beat: Date.now() / 1000 });

  await expect(app.admin.reroute({ ...HOOK, to: 'golf' })).rejects.toThrow('Sidekiq is serving queue golf');
  expect((await app.admin.hold({ queue: 'golf' })).warnings).toEqual([
    expect.stringMatching(/Ruby's do not/),
  ]);
});

test('a mistake in a rule is refused with its cause', async ({ app }) => {
  recorder(app, []);
  for (const [action, options, message] of [
    ['hold', {}, /needs a selector or a queue/],
    ['drop', { selector: '', queue: 'golf' }, /selector/],
    ['hold', { selector: 'urgncy=high' }, /urgency/],
    ['hold', { ...HOOK, for: 30 }, /needs a unit/],
    ['hold', { ...HOOK, args: { tenant: 'a' } }, /like 0.tenant/],
    ['drop', { ...HOOK, args: { 0: undefined } }, /a string, a number/],
    ['hold', { ...HOOK, rate: '1/s' }, /rate is not an option/],
    ['hold', { ...HOOK, reason: 'x'.repeat(1001) }, /at most 1,000/],
    ['throttle', HOOK, /either a rate/],
    ['throttle', { ...HOOK, rate: '1/s', concurrency: 1 }, /either a rate/],
    ['throttle', { ...HOOK, rate: '100' }, /a rate such as/],
    ['throttle', { ...HOOK, rate: '5/10' }, /a rate such as/],
    ['throttle', { ...HOOK, rate: '100/sec' }, /a rate such as .* not "100\/sec"/],
    ['throttle', { ...HOOK, rate: '0/s' }, /from 1 to/],
    ['reroute', HOOK, /needs a queue/],
    ['reroute', { queue: 'golf', to: 'golf' }, /to itself/],
    ['release', 'nothing', /no rule "nothing"/],
  ])
    await expect(app.admin[action](options)).rejects.toThrow(message);
  expect(await app.admin.rules({ all: true })).toEqual([]);
});
