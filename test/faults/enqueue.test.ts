import { range, test } from './fleet.js';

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
