import { appFile, range, test } from './fleet.js';

for (const when of ['before', 'after']) {
  test.concurrent(`an enqueue with Redis stopped ${when} the first connection rejects, and never turns up`, async ({
    app,
    redisServer,
    redis,
    expect,
  }) => {
    const Mail = app.worker({ name: 'Mail' });
    if (when === 'after') await Mail.performAsync('earlier');
    await redisServer.stop();
    // By the time this client has been refused, the app has seen its connection close.
    await new Promise((resolve) => redis.once('error', resolve));

    const results = await Promise.allSettled(range(2500).map((id) => Mail.performAsync(id)));

    const failure = {
      code: 'ENQUEUE_FAILED',
      written: 'no',
      message: expect.stringMatching(/certainly not written. Redis at .* has been unavailable for 5s/),
    };
    for (const { reason } of results) expect(reason).toMatchObject(failure);
    await redisServer.start();
    await Mail.performAsync('later');
    expect(await redis.queued('default')).toMatchObject([{ args: ['later'] }]);
  });
}

test.concurrent('an enqueue rides out a short outage', async ({ newApp, proxy, redis, expect }) => {
  proxy.partition();
  setTimeout(() => proxy.restore(), 500);

  const jid = await newApp({ redis: proxy.url }).push({ worker: 'Mail', args: [] });

  expect(await redis.queued('default')).toMatchObject([{ jid }]);
});

test.concurrent('an enqueue that was sent and never answered says that it may have been written', async ({
  newApp,
  proxy,
  redis,
  expect,
}) => {
  const Mail = newApp({ redis: proxy.url }).worker({ name: 'Mail' });
  const sent = Mail.performAsync('sent');
  await proxy.next(
    'reply',
    ({ reply }) => reply === 'added',
    () => proxy.partition('silent'),
  );
  const behind = Mail.performAsync('behind');

  await Promise.all([
    expect(sent).rejects.toMatchObject({ written: 'maybe' }),
    expect(behind).rejects.toMatchObject({ written: 'no' }),
  ]);
  proxy.restore();
  await Mail.performAsync('later');
  expect(await redis.queued('default')).toMatchObject([{ args: ['sent'] }, { args: ['later'] }]);
});

/** Everything in Redis, less the clients' receipts. */
async function contents(redis) {
  const read = {
    string: (key) => redis.get(key),
    hash: (key) => redis.hgetall(key),
    list: (key) => redis.lrange(key, 0, -1),
    set: async (key) => (await redis.smembers(key)).sort(),
    zset: async (key) => (await redis.zrange(key, 0, -1)).filter((member) => !member.includes(':client:')),
  };
  const keys = (await redis.keys('*')).filter((key) => !/:(client|bell):/.test(key)).sort();
  return Promise.all(
    keys.map(async (key) => [
      key,
      await redis.call('PEXPIRETIME', key),
      await read[await redis.type(key)](key),
    ]),
  );
}

test.for([3, 600].flatMap((count) => ['schedule', 'queue:golf', 'result'].map((key) => [count, key])))(
  'an enqueue of %i jobs that meets a broken %s leaves nothing behind',
  async ([count, broken], { app, redis, expect }) => {
    const Unique = app.worker({ name: 'Unique', deduplicate: true, keepResult: true });
    const Last = Unique.set({ queue: 'golf' });
    await Unique.performAsync(0);
    await Unique.performIn('1d', 1);
    let before;

    const enqueued = app.transactional(async () => {
      await Unique.performBulk(range(count).map((id) => [id]));
      await Unique.performIn('1h', 'later');
      const result = `yardmaster:result:${await Last.performAsync('last')}`;
      const key = broken === 'result' ? result : broken;
      await redis.multi().del(key).sadd(key, 'broken').exec();
      before = await contents(redis);
    });

    await expect(enqueued).rejects.toThrow(/WRONGTYPE/);
    expect(await contents(redis)).toEqual(before);
  },
);

test('members that Redis refuses are not counted in their batch', async ({ app, redis, expect }) => {
  const Part = app.worker({ name: 'Part', keepResult: true });
  app.useClient(async ({ jid, args }, next) => {
    if (args[0] === 502) await redis.set(`yardmaster:result:${jid}`, 'broken');
    await next();
  });

  const { id } = await app.batch({ jobs: range(510).map((id) => Part.job(id)) }).catch((error) => error);

  const size = await redis.llen('queue:default');
  expect(await app.admin.batch(id)).toMatchObject({ total: size, pending: size });
});

test.concurrent('clones of one process lose no job, double none, and share no jid', async ({
  project,
  redis,
  expect,
}) => {
  const names = ['a', 'b', 'c'];
  const clones = names.map((NAME) => project.node([appFile('clone')], { NAME }));
  await Promise.all(clones.map((clone) => clone.prints(/Snapshot/)));

  project.write({ restored: '' });
  await Promise.all(clones.map(({ exited }) => exited));
  // This one is still sending the call that was in flight at the snapshot.
  await project.node([appFile('clone')], { NAME: 'd' }).exited;

  const queued = await redis.queued('default');
  const expected = [...names, 'd'].flatMap((name) => [1, 2, 3].map((number) => `${name},${number}`));
  expect(queued.map(({ args }) => String(args)).sort()).toEqual(['before', ...expected].sort());
  expect(new Set(queued.map(({ jid }) => jid)).size).toBe(queued.length);
});
