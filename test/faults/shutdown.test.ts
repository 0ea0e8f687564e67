import { leftovers } from '../support/leftovers.js';
import { range, saying, test } from './fleet.js';

test.concurrent('shutdown returns unfinished jobs to the head in order, as neither failure nor crash', async ({
  fleet,
  redis,
  expect,
}) => {
  const server = await fleet.serve({ concurrency: 5, shutdownTimeout: '100ms' });
  // Some are claimed together and some apart.
  for (const ids of [[0], [1, 2, 3], [4]]) {
    await fleet.push('Held', ids);
    await expect.poll(() => fleet.ids('start')).toContain(ids.at(-1));
  }
  await fleet.push('Held', [5, 6]);

  expect(await server.kill('SIGTERM')).toMatchObject({ code: 0, stderr: '' });

  expect(server.logs).toContainEqual({ event: 'abort', id: 0, reason: 'SHUTDOWN' });
  const jobs = await redis.queued('default');
  expect(jobs.map(({ args }) => args[0])).toEqual(range(7));
  for (const job of jobs) expect(Object.keys(job)).toEqual(Object.keys(jobs.at(-1)));
  expect(await redis.mget('stat:processed', 'stat:failed')).toEqual([null, null]);
  expect(await leftovers(redis)).toEqual(['queue:default']);
});

test.concurrent('shutdown lets a job finish within the timeout, and starts no other', async ({
  fleet,
  redis,
  expect,
}) => {
  const server = await fleet.serve({ concurrency: 1 });
  await fleet.push('Held', [0, 1]);
  await expect.poll(() => fleet.ids('start')).toEqual([0]);

  server.process.kill('SIGTERM');
  await server.prints(/Quiet/);
  fleet.release();

  expect(await server.exited).toMatchObject({ code: 0 });
  expect(fleet.ids('finish')).toEqual([0]);
  expect(await redis.queued('default')).toMatchObject([{ args: [1] }]);
});

for (const mode of ['refusing', 'silent']) {
  test.concurrent(`a server exits while Redis is ${mode}, and its unfinished jobs run later`, async ({
    fleet,
    proxy,
    expect,
  }) => {
    const server = await fleet.serve({ redis: proxy.url, shutdownTimeout: '100ms' });
    await fleet.push('Held', range(3));
    await expect.poll(() => fleet.ids('start')).toEqual(range(3));

    proxy.partition(mode);
    expect(await server.kill('SIGTERM')).toMatchObject({ code: 0, stderr: '' });

    expect(saying(server.logs, /Could not sign off/)).toHaveLength(1);
    fleet.release();
    await fleet.serve();
    await expect.poll(() => fleet.ids('finish')).toEqual(range(3));
  });

  test.concurrent(`an embedded server leaves no handle open when it is closed while Redis is ${mode}`, async ({
    fleet,
    proxy,
    expect,
  }) => {
    const host = await fleet.embed({ redis: proxy.url });

    proxy.partition(mode);

    expect(await host.kill('SIGTERM')).toMatchObject({ code: 0, stderr: '' });
  });
}

test.concurrent('an embedded server hands back a job that outlasts it, and leaves no handle open', async ({
  fleet,
  redis,
  expect,
}) => {
  const host = await fleet.embed({ shutdownTimeout: '100ms' });
  await fleet.push('Held', [0]);
  await expect.poll(() => fleet.ids('start')).toEqual([0]);

  host.process.kill('SIGTERM');
  await host.prints(/Stopped/);
  fleet.release();

  expect(await host.exited).toMatchObject({ code: 0, stderr: '' });
  expect(await redis.queued('default')).toMatchObject([{ args: [0] }]);
});

test.concurrent('a job that finished during an outage is not run again by a shutdown that outlasts it', async ({
  fleet,
  proxy,
  redis,
  expect,
}) => {
  const server = await fleet.serve({ redis: proxy.url });
  await fleet.push('Held', [0]);
  await expect.poll(() => fleet.ids('start')).toEqual([0]);
  proxy.partition();
  fleet.release();
  await expect.poll(() => fleet.ids('finish')).toEqual([0]);

  server.process.kill('SIGTERM');
  await server.prints(/Quiet/);
  proxy.restore();

  expect(await server.exited).toMatchObject({ code: 0 });
  expect(await redis.get('stat:processed')).toBe('1');
  expect(await leftovers(redis)).toEqual([]);
});
