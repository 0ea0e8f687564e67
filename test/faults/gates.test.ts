import { latch } from '../support/fixtures.js';
import { gateKeys, parked, shortestWindow } from '../support/gates.js';
import { leftovers } from '../support/leftovers.js';
import { appFile, LEASE, range, test } from './fleet.js';

function serve(project, options = {}) {
  const env = { OPTIONS: JSON.stringify({ lease: `${LEASE}ms`, ...options }) };
  return project.serve(['-r', appFile('gated')], env);
}

const numbered = (count) => range(count).map((id) => [id]);
const unique = (app, name) => app.worker({ name, deduplicate: { until: 'executed' } });

test('one key’s flood holds up nobody, and its limit holds across processes', async ({
  app,
  fleet,
  project,
  redis,
  expect,
}) => {
  await Promise.all(range(3).map(() => serve(project, { concurrency: 5 })));
  await app.worker({ name: 'Limited' }).performBulk(numbered(5000));
  await fleet.push('Limited', [5000], 'other');
  await fleet.push('Quick', [5001]);

  await expect.poll(() => parked(redis)).toEqual({ default: 4998 });
  await expect.poll(() => fleet.ids('start').slice(2)).toEqual([5000, 5001]);
  fleet.release();
  await expect.poll(() => redis.mget('stat:processed', 'stat:failed')).toEqual(['5002', null]);
  await expect.poll(() => fleet.ids('start')).toEqual(range(5002));
  await expect.poll(() => gateKeys(redis)).toEqual([]);
});

test.concurrent('a killed server’s permits come back, and its jobs keep their locks', async ({
  app,
  fleet,
  project,
  redis,
  expect,
}) => {
  const Unique = unique(app, 'Unique');
  const jid = await Unique.performAsync(9);
  await fleet.push('Limited', range(6));
  const victim = await serve(project, { lease: '1s' });
  await expect.poll(() => fleet.ids('start')).toEqual([0, 1, 9]);
  await victim.kill('SIGKILL');

  const heir = await serve(project);
  await expect.poll(() => [fleet.ids('start', heir).length, fleet.ids('start', heir).at(-1)]).toEqual([3, 9]);
  await expect.poll(() => parked(redis)).toEqual({ default: 4 });
  expect(await app.enqueue([Unique.job(9)])).toEqual([{ jid, duplicate: true }]);
  fleet.release();
  await expect.poll(() => fleet.ids('finish')).toEqual([...range(6), 9]);
  await expect.poll(() => gateKeys(redis)).toEqual([]);
  expect(await Unique.performAsync(9)).not.toBe(jid);
  await expect.poll(() => fleet.ids('finish').slice(6)).toEqual([9, 9]);
});

test.concurrent('a killed server’s job does not wait behind its key’s whole backlog', async ({
  app,
  fleet,
  project,
  redis,
  expect,
}) => {
  await app.worker({ name: 'Limited' }).performBulk(numbered(50));
  const victim = await serve(project, { lease: '1s' });
  await expect.poll(() => fleet.ids('start')).toEqual([0, 1]);
  await expect.poll(() => parked(redis)).toEqual({ default: 48 });
  await victim.kill('SIGKILL');

  const heir = await serve(project);
  await expect.poll(() => fleet.ids('start', heir)).toHaveLength(2);
  await expect.poll(() => parked(redis)).toEqual({ default: 48 });
  const next = await redis.zrange('yardmaster:line:default concurrency:Limited/flood', 0, 1);
  const first = [...fleet.ids('start', heir), ...next.map((member) => JSON.parse(member.slice(19)).args[0])];
  expect(first.toSorted()).toEqual([0, 1, 2, 3]);
});

test.concurrent('a job that dies as poison frees its lock and its permit', async ({
  app,
  project,
  redis,
  expect,
}) => {
  const options = { lease: '1s', maxCrashes: 1 };
  await unique(app, 'UniqueKiller').performAsync(0);
  await (await serve(project, options)).exited;
  await serve(project, options);
  await expect.poll(() => redis.zcard('dead')).toBe(1);
  await expect.poll(() => gateKeys(redis)).toEqual([]);
});

test.concurrent('a hold outlives its servers and Redis, and a crash in mid-release loses nothing', async ({
  app,
  fleet,
  project,
  redis,
  redisServer,
  expect,
}) => {
  const first = await serve(project);
  const { id } = await app.admin.hold({ selector: 'worker_name=Held' });
  await fleet.push('Held', range(100));
  await expect.poll(() => parked(redis)).toEqual({ default: 100 });
  await first.kill('SIGTERM');
  await redis.save();
  await redisServer.stop();
  await redisServer.start();
  const second = await serve(project, { lease: '1s', concurrency: 10 });
  await fleet.push('Held', range(100, 100));
  await expect.poll(() => parked(redis)).toEqual({ default: 200 });
  expect(fleet.ids('start')).toEqual([]);

  await app.admin.release(id, { rate: '50/100ms' });
  await expect.poll(() => fleet.ids('start')).toEqual(range(10));
  await second.kill('SIGKILL');
  fleet.release();
  await serve(project);
  await expect.poll(() => fleet.ids('finish')).toEqual(range(200));
  await expect.poll(() => gateKeys(redis)).toEqual([]);
});

test.concurrent('limits and rules bind a thread capsule', async ({ app, fleet, project, redis, expect }) => {
  await serve(project, { capsules: { cpu: { queues: ['default'], concurrency: 3, threads: true } } });
  const { id } = await app.admin.hold({ selector: '*', args: { 0: 0 } });
  await fleet.push('Limited', range(6));
  await expect.poll(() => parked(redis)).toEqual({ default: 4 });
  await expect.poll(() => fleet.ids('start')).toEqual([1, 2]);
  fleet.release();
  await app.admin.release(id);
  await expect.poll(() => fleet.ids('finish')).toEqual(range(6));
  await expect.poll(() => gateKeys(redis)).toEqual([]);
});

test.concurrent('when every reply is lost once, rules are made once and no limit is exceeded', async ({
  newApp,
  proxy,
  redis,
  expect,
}) => {
  const lost = new Set();
  proxy.on('reply', ({ name, args, reply, wire }) => {
    const call = JSON.stringify([name, args]);
    const isIdle =
      name === 'turn' && reply[0] === 'drained' && reply[2].length === 0 && !/asks|returns/.test(call);
    if (!/^turn$|rule|lines|swept/.test(name) || reply instanceof Error || isIdle || lost.delete(call))
      return;
    lost.add(call);
    wire.cut();
  });
  const app = newApp({ redis: proxy.url });
  const runs = [];
  const Call = app.worker({
    name: 'Call',
    deduplicate: true,
    rateLimit: { limit: 5, per: '100ms' },
    perform: (_job, id) => runs.push({ id, at: performance.now() }),
  });
  const hold = await app.admin.hold({ selector: '*' });
  await Call.performBulk(range(30).map((id) => [id, id < 20]));
  await app.start({ concurrency: 30 });
  await expect.poll(() => parked(redis)).toEqual({ default: 30 });
  await app.admin.release((await app.admin.drop({ selector: '*', args: { 1: false } })).id);
  await app.admin.release(hold.id);

  await expect.poll(() => runs.map(({ id }) => id).sort((a, b) => a - b)).toEqual(range(20));
  expect(
    shortestWindow(
      runs.map(({ at }) => at),
      5,
    ),
  ).toBeGreaterThanOrEqual(100);
  await expect.poll(() => gateKeys(redis)).toEqual([]);
  expect(await app.admin.rules({ all: true })).toMatchObject([{ action: 'drop', hits: 10 }, { id: hold.id }]);
});

test.concurrent('a late copy of the call that made a rule does not bring it back', async ({
  newApp,
  proxy,
  expect,
}) => {
  const app = newApp({ redis: proxy.url });
  const hold = () => app.admin.hold({ selector: '*', force: true });
  await app.admin.release((await hold()).id);
  const delayed = proxy.next(
    'request',
    ({ name }) => name === 'add-rule',
    ({ wire }) => wire.delay(),
  );
  await app.admin.release((await hold()).id);
  await (await delayed)();
  expect(await app.admin.rules()).toEqual([]);
});

test.concurrent('after Redis goes back to a snapshot, permits are counted afresh', async ({
  app,
  redis,
  redisServer,
  expect,
}) => {
  const [ran, ends] = [[], { a: latch(), b: latch() }];
  const Call = app.worker({
    name: 'Call',
    concurrency: { limit: 1, key: (key) => key },
    perform: (_job, key) => ran.push(key) && ends[key],
  });
  await Call.performBulk([['a'], ['a'], ['b'], ['b']]);
  const server = await app.start({ concurrency: 5 });
  // A job that had not started could be given back after the snapshot, and Redis would forget that too.
  await expect.poll(() => ran.toSorted().join('')).toBe('ab');
  await expect.poll(() => parked(redis)).toEqual({ default: 2 });
  await redis.save();
  // Redis will forget that the permit for "a" came back.
  ends.a.open();
  await expect.poll(() => redis.get('stat:processed')).toBe('2');
  await redisServer.stop('SIGKILL');
  await redisServer.start();

  await expect.poll(() => ran.toSorted().join('')).toBe('aaaab');
  ends.b.open();
  await expect.poll(() => ran.length).toBe(6);
  await server.stop();
  expect(await leftovers(redis)).toEqual([]);
});

test.concurrent('a job is not lost when Redis forgets only the turn that parked it', async ({
  newApp,
  proxy,
  redis,
  redisServer,
  expect,
}) => {
  const app = newApp({ redis: proxy.url });
  await app.worker({ name: 'Call', perform() {} }).performAsync();
  await app.admin.hold({ selector: '*' });
  /** Holds up the next turn that tells `text`, by cutting its resends too, while `work` is done. */
  const before = (text, work) =>
    proxy.next(
      'request',
      (call) => call.name === 'turn' && call.args[1].includes(text),
      async () => {
        proxy.partition();
        await work();
        proxy.restore();
      },
    );
  const saved = before('asks', () => redis.save());
  await app.start();
  await saved;
  await before('"closed":["', async () => {
    expect(await parked(redis)).toEqual({ default: 1 });
    await redisServer.stop('SIGKILL');
    await redisServer.start();
  });
  await expect.poll(() => parked(redis)).toEqual({ default: 1 });
});
