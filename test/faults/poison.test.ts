import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { emptyProcess } from '../../dist/server/recovery.js';
import { CLI } from '../support/cli.js';
import { redisTimePasses, rubyJob, untilAborted } from '../support/control.js';
import { latch } from '../support/fixtures.js';
import { appFile, range, test } from './fleet.js';

const POISON = appFile('poison');

function start({ project }, options = {}, env = {}) {
  const args = env.EMBEDDED ? [POISON] : [CLI, 'run', '-r', POISON];
  return project.node(args, { OPTIONS: JSON.stringify({ lease: '1s', ...options }), ...env });
}

/** Starts a server, and another whenever it ends, as a process manager would. */
function supervise(fleet, options = {}, env = {}) {
  const supervisor = { exits: 0, server: undefined };
  void (async () => {
    for (; !fleet.project.isDestroyed; supervisor.exits++) {
      supervisor.server = start(fleet, options, env);
      await supervisor.server.exited;
    }
  })();
  return supervisor;
}

const SLOW = { timeout: 100_000 };
const queued = async (redis) => (await redis.queued('default')).map(({ crashes }) => crashes);

test.concurrent('a job that kills its process is dead within five crashes, and its long neighbours all run on', {
  timeout: 120_000,
}, async ({ fleet, redis, expect }) => {
  await fleet.push('Held', range(10));
  await fleet.push('Killer', [-1]);
  await fleet.push('Held', range(9, 10));
  const supervisor = supervise(fleet);

  await expect.poll(() => redis.inSet('dead'), SLOW).toMatchObject([{ class: 'Killer', crashes: 5 }]);
  await expect.poll(() => fleet.ids('start', supervisor.server), SLOW).toEqual(range(19));
  fleet.release();

  await expect.poll(() => fleet.ids('finish')).toEqual(range(19));
  expect([supervisor.exits, await redis.zcard('dead')]).toEqual([5, 1]);
});

test.concurrent('each of several killers has its retriesExhausted run to the end, before its death', async ({
  fleet,
  redis,
  expect,
}) => {
  await fleet.push('Mourned', range(3));
  supervise(fleet, { maxCrashes: 1 });

  await expect.poll(() => redis.zcard('dead'), { timeout: 50_000 }).toBe(3);
  const hooks = readFileSync(join(fleet.project.dir, 'exhausted'), 'utf8').trim().split('\n');
  expect(hooks.sort()).toEqual(['0 running', '1 running', '2 running']);
});

test.concurrent('one crash makes no job a suspect', async ({ app, redis, expect }) => {
  const running = [];
  await redis.lpush('queue:default', ...range(20).map((n) => rubyJob('Long', `${n}`, { crashes: 1 })));
  app.worker({ name: 'Long', perform: (job) => running.push(job.jid) && new Promise(() => {}) });
  const { identity } = await app.start({ concurrency: 20 });

  await expect.poll(() => running).toHaveLength(20);
  expect(await redis.hget(`yardmaster:process:${identity}`, 'trial')).toBeNull();
});

test.concurrent('the trial that can condemn a job waits for the jobs that are running', async ({
  app,
  redis,
  expect,
}) => {
  const [events, release] = [[], latch()];
  const Busy = app.worker({ name: 'Busy', perform: () => events.push('busy') && release });
  app.worker({ name: 'Long', perform: () => events.push('suspect') });
  await Busy.performAsync();
  await app.start();
  await expect.poll(() => events).toEqual(['busy']);

  await redis.lpush('queue:default', rubyJob('Long', 'long', { crashes: 4, lone_crashes: ['a', 'b'] }));
  await expect.poll(() => redis.llen('queue:default')).toBe(0);
  await redisTimePasses(redis, 2000);
  events.push('released');
  release.open();

  await expect.poll(() => events).toEqual(['busy', 'released', 'suspect']);
});

test.concurrent('a trial counts on a server where a job runs on', async ({ fleet, redis, app, expect }) => {
  await app.push({ worker: 'Hangs', args: [0] });
  const server = start(fleet);
  await expect.poll(async () => (await app.admin.processes())[0]?.overrunning, { timeout: 20_000 }).toBe(1);

  await redis.lpush('queue:default', rubyJob('Mourned', 'killer', { args: [1], crashes: 2 }));
  await server.exited;
  await app.start({ lease: '1s', queues: ['idle'] });

  await expect
    .poll(() => redis.queued('default'))
    .toMatchObject([{ crashes: 3, lone_crashes: [expect.any(String)] }]);
});

test.concurrent('a job that checkpoints outlives any number of kills', async ({ fleet, redis, expect }) => {
  await fleet.push('Steps', [0]);
  for (let kills = 0, cursor = 0; kills < 4; kills++) {
    const server = start(fleet, { maxCrashes: 2 });
    const saved = async () => {
      const processes = await redis.keys('yardmaster:process:*');
      const fields = (await Promise.all(processes.map((key) => redis.hvals(key)))).join();
      return Number(/"cursor":"(\d+)"/.exec(fields)?.[1] ?? 0);
    };
    await server.prints(/"start"/);
    await expect.poll(saved).toBeGreaterThan(cursor);
    await server.kill('SIGKILL');
    cursor = await saved();
  }

  await start(fleet, { maxCrashes: 2 }).prints(/"start"/);
  expect(await redis.zcard('dead')).toBe(0);
});

test.concurrent.for([
  ['leaves a rejection unhandled', 'Stray', {}],
  ['leaves a rejection unhandled in a host', 'Stray', { EMBEDDED: '1' }],
  ['exits', 'Exits', {}],
])(
  'a job that checkpoints and %s dies, and its neighbour does not',
  async ([, worker, env], { fleet, redis, expect }) => {
    await fleet.push('Steps', [0]);
    await fleet.push(worker, [1]);
    const supervisor = supervise(fleet, {}, env);

    await expect.poll(() => redis.inSet('dead'), { timeout: 50_000 }).toMatchObject([{ class: worker }]);
    expect(supervisor.exits).toBeLessThanOrEqual(4);
  },
);

test.concurrent.for([{}, { EMBEDDED: '1' }])(
  'a job whose errors come after each of its runs dies too, with %j',
  async (env, { fleet, redis, expect }) => {
    await fleet.push('Polls', [0]);
    const supervisor = supervise(fleet, {}, env);

    await expect.poll(() => redis.inSet('dead'), { timeout: 50_000 }).toMatchObject([{ class: 'Polls' }]);
    expect(supervisor.exits).toBe(4);
    await expect.poll(() => redis.smembers('yardmaster:strays')).toEqual(['']);
  },
);

test.concurrent('checkpoints that get no further are no progress', async ({ fleet, redis, expect }) => {
  await fleet.push('Repeats', [0]);
  const supervisor = supervise(fleet);

  await expect.poll(() => redis.zcard('dead'), { timeout: 50_000 }).toBe(1);
  expect(supervisor.exits).toBe(3);
});

test.concurrent('a job that is too large to parse dies whole, also from the schedule', async ({
  fleet,
  redis,
  expect,
}) => {
  const args = `[${Array(2_700_000).fill('{}')}]`;
  await redis.zadd('schedule', 1, `{"class":"Mourned","jid":"huge","queue":"default","args":${args}}`);
  const supervisor = supervise(fleet, { maxCrashes: 2 }, { NODE_OPTIONS: '--max-old-space-size=128' });

  await expect.poll(() => redis.zcard('dead'), SLOW).toBe(1);
  expect((await redis.zrange('dead', 0, 0))[0].includes(args)).toBe(true);
  expect(supervisor.exits).toBeLessThanOrEqual(4);
}, 120_000);

test.concurrent('jobs that keep crashing together are parted, and die only after very many', async ({
  fleet,
  redis,
  expect,
}) => {
  const jobs = [9, 24].map((crashes) => rubyJob('Held', `${crashes}`, { args: [crashes], crashes }));
  await redis.zadd('yardmaster:leases', 1, 'gone');
  await redis.zadd('yardmaster:claims:gone', 1, 'default:1:idle');
  await redis.rpush('yardmaster:claim:gone:default:1:idle', ...jobs);
  const scheduled = redis.duplicate();
  await redis.config('SET', 'notify-keyspace-events', 'Kz');
  const wasPutOff = new Promise((resolve) => scheduled.on('message', resolve));
  await scheduled.subscribe('__keyspace@0__:schedule');
  fleet.release();
  start(fleet, { queues: ['idle'] });

  await wasPutOff.finally(() => scheduled.disconnect());
  await expect.poll(() => fleet.ids('finish')).toEqual([9]);
  await expect
    .poll(() => redis.inSet('dead'))
    .toMatchObject([{ jid: '24', error_message: expect.stringContaining('25 times') }]);
});

test.concurrent.for([
  ['killed before its timeout', {}],
  ['in a host that exits at once', { EMBEDDED: '1' }],
])(
  'a server that was asked to stop has not crashed, though it is %s',
  async ([, env], { fleet, redis, expect }) => {
    await fleet.push('Held', [0]);
    const server = await start(fleet, { maxCrashes: 1 }, env).prints(/"start"/);
    const [identity] = await redis.smembers('processes');
    server.process.kill('SIGTERM');
    await expect.poll(() => redis.hget(identity, 'quiet')).toBe('true');
    await server.kill('SIGKILL');

    start(fleet, { queues: ['mailers'] });
    await expect.poll(() => queued(redis)).toEqual([undefined]);
  },
);

test.concurrent.for([
  [false, 'Blocks'],
  [true, 'Blocks'],
  [false, 'Traps'],
])(
  'TERM to the whole process group hands back the jobs that await programs, with threads: %s, and %s',
  async ([threads, blocker], { fleet, redis, app, expect }) => {
    await app.push({ worker: 'Awaits', args: [0], retry: false });
    await app.push({ worker: 'Wraps', args: [1] });
    const server = start(fleet, { lease: '5s', capsules: { default: { threads, concurrency: 3 } } });
    await expect.poll(() => fleet.ids('start')).toEqual([0, 1]);
    await app.push({ worker: blocker, args: [2], retry: 0 });
    await server.prints(/blocking/);

    process.kill(-server.process.pid, 'SIGTERM');

    expect(await server.exited).toMatchObject({ code: 0 });
    const jobs = await redis.queued('default');
    expect(jobs.map(({ args, retry_count }) => [args[0], retry_count]).sort()).toEqual(
      range(3).map((id) => [id, undefined]),
    );
    expect(await redis.get('stat:failed')).toBeNull();
  },
);

test.concurrent('a job is not to blame for a server that was only cut off', async ({
  app,
  redis,
  expect,
}) => {
  let runs = 0;
  const Long = app.worker({ name: 'Long', perform: (job) => ++runs <= 3 && untilAborted(job) });
  await Long.performAsync();
  const server = await app.start({ lease: '1s', maxCrashes: 1 });

  for (const run of [1, 2, 3]) {
    await expect.poll(() => runs).toBe(run);
    await emptyProcess(app.runtime.connection, server.identity, 'died');
  }

  await expect.poll(() => redis.mget('stat:processed', 'stat:failed')).toEqual(['1', null]);
});
