import { vi } from 'vitest';
import { expiryOf, leftovers } from '../support/leftovers.js';
import { range, saying, test } from './fleet.js';

const isClaim = ({ name, reply }) => name === 'turn' && reply[2]?.length > 0;

test.concurrent('a job that finishes as the connection is cut is acknowledged later, and does not run again', async ({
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
  await server.prints(/"finish"[\s\S]*unavailable|unavailable[\s\S]*"finish"/);
  proxy.restore();

  await expect.poll(() => redis.get('stat:processed')).toBe('1');
  await server.kill('SIGTERM');
  expect(await leftovers(redis)).toEqual([]);
  expect(fleet.ids('start')).toEqual([0]);
});

test.concurrent('a job whose claim is never answered runs without a restart', async ({
  fleet,
  proxy,
  expect,
}) => {
  await fleet.serve({ redis: proxy.url });

  await Promise.all([proxy.next('reply', isClaim, ({ wire }) => wire.silence()), fleet.push('Quick', [0])]);

  await expect.poll(() => fleet.ids('finish')).toEqual([0]);
});

test.concurrent('every silent connection is replaced within 15 seconds, and the lease holds meanwhile', async ({
  fleet,
  proxy,
  expect,
}) => {
  await fleet.serve({ redis: proxy.url, lease: '10s' });
  await fleet.serve({ queues: ['mailers'] });
  await fleet.push('Held', [0]);
  await expect.poll(() => proxy.wires.size).toBe(4);
  const silenced = [...proxy.wires];

  proxy.silence();
  await fleet.push('Quick', [1]);

  await expect
    .poll(() => silenced.filter((wire) => proxy.wires.has(wire)).length, { timeout: 15_000 })
    .toBe(0);
  fleet.release();
  await expect.poll(() => fleet.ids('finish')).toEqual([0, 1]);
  expect(fleet.ids('start')).toEqual([0, 1]);
});

test.concurrent('an enqueue on a connection that has gone silent succeeds on a new one', async ({
  newApp,
  proxy,
  redis,
  expect,
}) => {
  const Mail = newApp({ redis: proxy.url }).worker({ name: 'Mail' });
  await Mail.performAsync(0);

  proxy.silence();
  await Mail.performAsync(1);

  expect(await redis.queued('default')).toMatchObject([{ args: [0] }, { args: [1] }]);
});

test.concurrent('a server cut off for a whole lease gives up its jobs, and works on once it is back', async ({
  fleet,
  proxy,
  redis,
  expect,
}) => {
  const isolated = await fleet.serve({ redis: proxy.url });
  await fleet.push('Held', range(3));
  await expect.poll(() => fleet.ids('start')).toEqual(range(3));
  proxy.partition();
  const survivor = await fleet.serve();
  await expect.poll(() => fleet.ids('start', survivor)).toEqual(range(3));

  proxy.restore();
  await expect.poll(() => fleet.ids('abort', isolated)).toEqual(range(3));
  fleet.release();
  await survivor.kill('SIGTERM');
  await fleet.push('Quick', [3]);

  await expect.poll(() => redis.get('stat:processed')).toBe('4');
  await isolated.kill('SIGTERM');
  expect(await leftovers(redis)).toEqual([]);
});

test('a connection that was closed while idle is no outage, and does not lengthen a later one', async ({
  newApp,
  proxy,
  logs,
  expect,
}) => {
  const Mail = newApp({ redis: proxy.url }).worker({ name: 'Mail' });
  await Mail.performAsync();
  proxy.cut();
  await new Promise((resolve) => setTimeout(resolve, 500));

  const start = performance.now();
  proxy.partition();
  const enqueued = Mail.performAsync();
  await expect.poll(() => saying(logs, /unavailable/)).toHaveLength(1);
  proxy.restore();
  await enqueued;

  expect(saying(logs, /^Redis is back/)[0].outageMs).toBeLessThanOrEqual(
    Math.ceil(performance.now() - start),
  );
});

test('a host that was frozen for longer than Redis remembers a call does not send it again', async ({
  newApp,
  proxy,
  redis,
  expect,
  onTestFinished,
}) => {
  onTestFinished(() => void vi.useRealTimers());
  const enqueued = newApp({ redis: proxy.url }).push({ worker: 'Mail', args: [] });

  await proxy.next(
    'reply',
    ({ reply }) => reply === 'added',
    ({ wire }) => wire.silence(),
  );
  const [memory] = await redis.keys('yardmaster:client:*');
  vi.setSystemTime(await expiryOf(redis, memory));
  await redis.del(memory);
  proxy.cut();

  await expect(enqueued).rejects.toMatchObject({ written: 'maybe' });
  expect(await redis.llen('queue:default')).toBe(1);
});
