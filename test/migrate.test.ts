import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { test as base } from './support/cli.js';
import { leftovers } from './support/leftovers.js';
import { RedisProxy } from './support/proxy.js';

const job = (worker, n, queue = 'default', extra = '') =>
  `{"class":"${worker}","queue":"${queue}","jid":"j${n}","args":[${n}]${extra}}`;
const on = (queue) => (json) => json.replace(/"queue":"\w+"/, `"queue":"${queue}"`);
const of = (worker) => (json) => json.includes(`"${worker}"`);
/** Long enough to take many calls. One job in three is to move. */
const backlog = (length = 3000) => Array.from({ length }, (_, n) => job(n % 3 === 1 ? 'Urgent' : 'Other', n));
const raw = async (redis, queue) => (await redis.lrange(`queue:${queue}`, 0, -1)).reverse();

function declare(app, perform) {
  app.worker({ name: 'Urgent', urgency: 'high', aliases: ['OldUrgent'], perform });
  app.worker({ name: 'Other', perform });
  return app;
}

async function fill(redis, queue, jobs) {
  await redis.multi().sadd('queues', queue).lpush(`queue:${queue}`, jobs).exec();
  return jobs;
}

async function expectSorted(redis, jobs) {
  expect(await raw(redis, 'alpha')).toEqual(jobs.filter(of('Urgent')).map(on('alpha')));
  expect(await raw(redis, 'default')).toEqual(jobs.filter(of('Other')));
}

const test = base.extend({
  admin: async ({ app }, use) => use(declare(app).admin),
  proxy: async ({ redisServer }, use) => {
    const proxy = await RedisProxy.start(redisServer.port);
    await use(proxy);
    await proxy.close();
  },
  /** Runs the command, and kills it once Redis has carried out the `nth` call of a script. */
  killAfter: async ({ project, proxy }, use) => {
    project.write({
      'app.js': `import { Yardmaster } from 'yardmaster';
        export const app = (${declare})(new Yardmaster());`,
    });
    await use(async (script, nth) => {
      const child = project.yardmaster(['migrate', '-r', 'app.js', '--redis', proxy.url]);
      let calls = 0;
      const isTheOne = ({ name, reply }) => name === script && !/NOSCRIPT/.test(reply) && ++calls === nth;
      await proxy.next('reply', isTheOne, ({ wire }) => {
        wire.silence();
        return child.kill('SIGKILL');
      });
    });
  },
});

describe('migrate', () => {
  test('takes jobs out of a shared queue, in order, and leaves nothing behind', async ({ admin, redis }) => {
    const jobs = await fill(redis, 'default', backlog());
    expect(await admin.migrate()).toMatchObject({
      complete: true,
      moved: 1000,
      moves: [{ state: 'queued', from: 'default', to: 'alpha', count: 1000 }],
    });
    await expectSorted(redis, jobs);
    expect((await leftovers(redis)).sort()).toEqual(['queue:alpha', 'queue:default']);
    expect((await redis.smembers('queues')).sort()).toEqual(['alpha', 'default']);
    expect((await admin.migrate()).moved).toBe(0);
  });

  test('sorts any backlog, twins and junk included, and a dry run predicts it', async ({ admin, redis }) => {
    const kinds = [job('Urgent', 1, 'old'), job('Other', 2, 'old'), job('Gone', 3, 'old'), '', '{"class":'];
    const large = job('Urgent', 4, 'old', `,"pad":"${'x'.repeat(100_000)}"`);
    const entry = fc.oneof({ arbitrary: fc.constantFrom(...kinds), weight: 100 }, fc.constant(large));
    const property = fc.asyncProperty(
      fc.array(entry, { minLength: 1, maxLength: 1500, size: 'max' }),
      async (jobs) => {
        await redis.flushall();
        await fill(redis, 'old', jobs);
        const prediction = await admin.migrate({ dryRun: true });
        expect(await raw(redis, 'old')).toEqual(jobs);

        const { moved, unknown, invalid } = await admin.migrate();
        expect(prediction).toMatchObject({ moved, unknown, invalid });
        expect(await raw(redis, 'alpha')).toEqual(jobs.filter(of('Urgent')).map(on('alpha')));
        expect(await raw(redis, 'default')).toEqual(jobs.filter(of('Other')).map(on('default')));
        expect(await raw(redis, 'old')).toEqual(jobs.filter((json) => !/Urgent|Other/.test(json)));
        expect(invalid).toBe(jobs.filter((json) => !json.includes('jid')).length);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });

  test("changes no byte but the queue's, and finds a worker's unlisted own queue", async ({
    admin,
    redis,
  }) => {
    const spaced = (queue) =>
      `{ "args": [1.0, 9007199254740993, {"queue": "urgent"}, "é\\u00e9$&"],\n "qu\\u0065ue" : "${queue}" , "class": "OldUrgent", "jid": "a" } `;
    const wrapped = (queue) => job('ActiveJobWrapper', 1, queue, ',"wrapped":"Urgent"');
    const notUtf8 = Buffer.from(job('Urgent', 2, 'urgent', ',"x":"\xff"'), 'latin1');
    const bare = '{"class":"Urgent","jid":"b","args":[]';
    await redis.lpush(
      'queue:urgent',
      spaced('urgent'),
      notUtf8,
      wrapped('urgent'),
      `${bare}}`,
      job('Gone', 3),
    );

    expect(await admin.migrate()).toMatchObject({ invalid: 1, unknown: [{ worker: 'Gone', count: 1 }] });
    expect(await raw(redis, 'alpha')).toEqual([
      spaced('alpha'),
      wrapped('alpha'),
      `${bare},"queue":"alpha"}`,
    ]);
    expect(await redis.lrangeBuffer('queue:urgent', 0, -1)).toEqual([Buffer.from(job('Gone', 3)), notUtf8]);
  });

  test('keeps the exact due times of scheduled and retrying jobs', async ({ admin, redis }) => {
    const jobs = [...backlog(1500), job('Gone', 1)];
    const entries = jobs.flatMap((json, n) => [4e9 + n / 7, json]);
    for (const set of ['schedule', 'retry', 'dead']) await redis.zadd(set, ...entries);
    const read = async (set) => (await redis.zrange(set, 0, -1, 'WITHSCORES')).flat().map(String);
    const before = await read('dead');

    expect(await admin.migrate()).toMatchObject({ moved: 1000, unknown: [{ worker: 'Gone', count: 2 }] });
    const after = before.map((item) => (of('Urgent')(item) ? on('alpha')(item) : item));
    expect([await read('schedule'), await read('retry'), await read('dead')]).toEqual([after, after, before]);
  });

  test('moves a job that was sent elsewhere on purpose, unless narrowed', async ({ app, redis }) => {
    for (const name of ['A', 'B']) {
      const worker = app.worker({ name });
      for (const queue of ['old', 'chosen']) await worker.set({ queue }).performAsync();
    }
    await app.admin.migrate({ select: 'worker_name=A', from: ['old'] });
    expect(await redis.queued('default')).toMatchObject([{ class: 'A' }]);
    expect((await app.admin.migrate()).moved).toBe(3);
  });

  test('works on a full Redis', async ({ admin, redis }) => {
    const jobs = await fill(redis, 'default', backlog());
    await redis.config('SET', 'maxmemory', 1);
    await admin.migrate();
    await expectSorted(redis, jobs);
  });

  test('doubles nothing if a destination is not a list', async ({ admin, redis }) => {
    const jobs = await fill(redis, 'default', [...backlog().filter(of('Other')), job('Urgent', 1)]);
    await redis.set('queue:alpha', "another program's");
    await expect(admin.migrate()).rejects.toThrow(/WRONGTYPE/);
    expect(await raw(redis, 'default')).toEqual(jobs);
  });

  test('when interrupted leaves the queue whole', async ({ admin, redis }) => {
    const jobs = await fill(redis, 'default', backlog());
    const stop = new AbortController();
    const { complete, moved } = await admin.migrate({ signal: stop.signal, onProgress: () => stop.abort() });

    const gone = new Set(jobs.filter(of('Urgent')).slice(0, moved));
    expect([complete, moved > 0, moved < 1000]).toEqual([false, true, true]);
    expect(await raw(redis, 'default')).toEqual(jobs.filter((json) => !gone.has(json)));
  });

  test('watches for stragglers, and follows a deploy', async ({ newApp, redis }) => {
    await declare(newApp()).start({ queues: ['tango'] });
    const stop = new AbortController();
    const watching = newApp().admin.migrate({ watch: true, signal: stop.signal });
    await fill(redis, 'default', [job('Urgent', 1)]);
    await expect.poll(() => raw(redis, 'alpha')).toHaveLength(1);

    await declare(newApp({ queueRouting: { beta: '*' } })).start({ queues: ['tango'] });
    await expect.poll(() => raw(redis, 'beta')).toHaveLength(1);
    stop.abort();
    expect((await watching).moved).toBe(2);
  });
});

describe('migrate is safe', () => {
  test('beside a second migrate and a producer', async ({ admin, newApp, redis }) => {
    const jobs = await fill(redis, 'default', backlog());
    const pushes = [];
    const onProgress = () =>
      pushes.push(redis.lpush('queue:default', jobs[jobs.push(job('Other', jobs.length)) - 1]));
    const results = await Promise.all(
      [admin, declare(newApp()).admin].map((each) => each.migrate({ onProgress })),
    );
    await Promise.all(pushes);
    expect(results[0].moved + results[1].moved).toBe(1000);
    await expectSorted(redis, jobs);
  });

  test('beside a server, which runs each job once, and those that stay in order', async ({
    newApp,
    redis,
  }) => {
    const ran = [];
    const app = declare(newApp(), (_job, n) => void ran.push(n));
    await fill(redis, 'default', backlog(30_000));
    let starting;
    await app.admin.migrate({ onProgress: () => (starting ??= app.start({ concurrency: 1 })) });

    await expect.poll(() => ran.length).toBe(30_000);
    expect(new Set(ran).size).toBe(30_000);
    const stayed = ran.filter((n) => n % 3 !== 1);
    expect(stayed).toEqual(stayed.toSorted((a, b) => a - b));
  });

  test.for(['lock', 'rewrite', 'sift', 'mend'])(
    'across a lost reply to %s',
    async (script, { newApp, proxy, redis }) => {
      const jobs = await fill(redis, 'default', backlog());
      await redis.zadd('retry', 4e9, job('Urgent', 1));
      const hasRun = ({ name, reply }) => name === script && !/NOSCRIPT/.test(reply);
      const lost = proxy.next('reply', hasRun, ({ wire }) => wire.cut());

      expect((await declare(newApp({ redis: proxy.url })).admin.migrate()).moved).toBe(1001);
      await lost;
      await expectSorted(redis, jobs);
    },
  );

  test('in a full Redis that evicts whatever it can, and across a lost reply', async ({
    newApp,
    proxy,
    redis,
  }) => {
    const jobs = await fill(redis, 'default', backlog());
    await redis.config('SET', 'maxmemory-policy', 'volatile-lru', 'maxmemory', '1');
    const hasRun = ({ name, reply }) => name === 'sift' && !/NOSCRIPT/.test(reply);
    proxy.next('reply', hasRun, ({ wire }) => wire.cut());

    expect((await declare(newApp({ redis: proxy.url })).admin.migrate()).moved).toBe(1000);
    await expectSorted(redis, jobs);
  });

  test('when it loses its lock on the way', async ({ admin, redis }) => {
    const jobs = await fill(redis, 'default', backlog());
    let lapse;
    expect(
      (await admin.migrate({ onProgress: () => (lapse ??= redis.del('yardmaster:migration')) })).moved,
    ).toBe(1000);
    await expectSorted(redis, jobs);
  });

  test.for(['sift', 'mend'])(
    'under kill -9 in a %s: a rerun finishes',
    async (script, { killAfter, admin, redis }) => {
      const jobs = await fill(redis, 'default', backlog());
      await killAfter(script, 2);
      expect(await redis.llen('queue:default.yardmaster-front')).toBeGreaterThan(0);
      await admin.migrate();
      await expectSorted(redis, jobs);
    },
  );

  test('under kill -9: servers run the split queue in order', async ({ killAfter, newApp, redis }) => {
    await fill(redis, 'default', backlog());
    await killAfter('sift', 2);
    const moved = new Set((await redis.queued('alpha')).map(({ args }) => args[0]));
    // While the lock stands nobody mends the queue, so the jobs can only come from its two halves.
    await redis.set('yardmaster:migration', 'another');

    const stuck = declare(
      newApp(),
      (job) => new Promise((_, fail) => job.signal.addEventListener('abort', fail)),
    );
    await stuck.start({ queues: ['default'], concurrency: 1 });
    await expect.poll(() => redis.keys('yardmaster:claim:*')).toHaveLength(1);
    await stuck.close();

    const ran = [];
    await declare(newApp(), (_job, n) => void ran.push(n)).start({ queues: ['default'], concurrency: 1 });
    await expect.poll(() => ran.length).toBe(3000 - moved.size);
    expect(ran).toEqual([...Array(3000).keys()].filter((n) => !moved.has(n)));
  });

  test("under kill -9: any server mends a queue that is Ruby's", async ({ killAfter, app, redis }) => {
    const jobs = await fill(redis, 'default', backlog());
    await killAfter('sift', 2);
    await app.start({ queues: ['tango'], lease: '2s' });

    await expect.poll(() => redis.exists('yardmaster:split')).toBe(0);
    const moved = new Set((await raw(redis, 'alpha')).map(on('default')));
    expect(await raw(redis, 'default')).toEqual(jobs.filter((json) => !moved.has(json)));
  });
});

describe('the migrate command', () => {
  test('needs only Redis, shows progress, and reports what it left', async ({ newApp, project, redis }) => {
    const run = (...flags) => project.yardmaster(['migrate', ...flags]).exited;
    expect(await run()).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('No server has published'),
    });
    await (await declare(newApp()).start()).stop();
    await fill(redis, 'old', [job('Urgent', 1, 'old'), job('Gone\\u001b[2J', 2), 'junk']);

    expect(JSON.parse((await run('--dry-run', '--json')).stdout)).toMatchObject({ dryRun: true, moved: 1 });
    const { code, stdout, stderr } = await run('--from', 'old', '--from', 'typo');
    expect(stderr.match(/Warning: .*? has jobs/g)).toEqual(['Warning: No queue "typo" has jobs']);
    expect(stdout).toMatch(/^Moved 1 job.*queued +old +alpha +1\n.*Gone\\u001b\[2J +1\n.*1 invalid/s);
    expect(stderr).toMatch(/moved so far/);
    expect(code).toBe(0);
    expect((await run('--dry-run', '--watch')).code).toBe(2);

    const watcher = await project.yardmaster(['migrate', '--watch']).prints(/Watching/);
    await fill(redis, 'old', [job('Urgent', 3, 'old')]);
    await watcher.prints(/1 job moved/);
    expect(await watcher.kill('SIGTERM')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^Moved 1 job/),
    });
  });
});

test('a server warns once about each queue that has jobs and no listener', async ({ app, redis, logs }) => {
  const warned = () => logs.filter(({ msg }) => msg.includes('no listener')).map(({ queues }) => queues);
  await redis.sadd('processes', 'ruby');
  await redis.hset('ruby', { info: '{"queues":["rubys"]}' });
  await redis.sadd('queues', 'empty');
  for (const queue of ['rubys', 'abandoned']) await fill(redis, queue, [job('Other', 1, queue)]);

  await app.start({ lease: '2s' });
  await expect.poll(warned).toEqual([['abandoned']]);
  await fill(redis, 'later', [job('Other', 2, 'later')]);
  await expect.poll(warned).toEqual([['abandoned'], ['later']]);
});
