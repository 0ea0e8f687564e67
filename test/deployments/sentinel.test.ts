import { expect } from 'vitest';
import { test } from '../support/cli.js';
import {
  asFlags,
  expectToWork,
  Load,
  makeCertificates,
  QUICK_REPLICATION,
  startRedis,
  startSentinel,
} from '../support/deployments.js';
import { freePort } from '../support/redis-server.js';

/** A primary, its replica and some Sentinels, once each Sentinel knows all the others. */
async function startGroup(size, quorum) {
  const primary = await startRedis(...QUICK_REPLICATION);
  const replica = await startRedis('--replicaof', '127.0.0.1', primary.port);
  await expect.poll(() => primary.client.info('replication')).toContain('state=online');
  const lines = ['sentinel down-after-milliseconds jobs 1500', 'sentinel failover-timeout jobs 3000'];
  const sentinels = await Promise.all(
    Array.from({ length: size }, () => startSentinel(primary.port, { quorum, lines })),
  );
  for (const { client } of sentinels) {
    await expect.poll(() => client.info('sentinel')).toContain(`slaves=1,sentinels=${size}`);
    await expect
      .poll(async () => String(await client.call('sentinel', 'replicas', 'jobs')))
      .toContain('master-link-status,ok');
  }
  return { primary, replica, sentinels, redis: { name: 'jobs', sentinels: sentinels.map(({ url }) => url) } };
}

test('when the primary dies under load, work goes on and no replicated job is lost', async ({ newApp }) => {
  const { primary, replica, redis } = await startGroup(3, 2);
  const load = await Load.on(newApp({ redis }));

  // Holding writes back lets the replica catch up, so that any loss would be ours.
  await primary.client.client('PAUSE', 60_000, 'WRITE');
  const offset = async ({ client }) => /master_repl_offset:(\d+)/.exec(await client.info('replication'))[1];
  await expect.poll(async () => (await offset(replica)) === (await offset(primary))).toBe(true);
  await primary.stop('SIGKILL');
  await load.flows();

  await load.expectNoneLost();
  expect(load.repeated).toEqual([]);
});

test('a demoted primary is left while it would still take writes, even after a Sentinel restarts', async ({
  newApp,
}) => {
  const { primary, replica, sentinels, redis } = await startGroup(1, 1);
  const [sentinel] = sentinels;
  const load = await Load.on(newApp({ redis }));
  const listeners = async () => (await sentinel.client.client('LIST')).match(/ sub=1 /g)?.length;
  // The client, the bell, the notices and the heartbeat thread.
  await expect.poll(listeners).toBe(4);
  await sentinel.stop();
  await load.flows();
  await sentinel.start();
  await expect.poll(listeners).toBe(4);
  // Sentinel cannot demote it now, as if the two were cut off from each other.
  await primary.client.acl('SETUSER', 'default', '-slaveof', '-replicaof');

  await expect.poll(() => sentinel.client.call('sentinel', 'failover', 'jobs')).toBe('OK');
  await expect.poll(() => replica.client.client('LIST')).toContain('cmd=evalsha');
  await expect.poll(() => primary.client.client('LIST')).not.toMatch(/cmd=(evalsha|blpop)/);
  const sinceSwitch = load.acknowledged.length;
  await load.flows();

  await load.expectNoneLost(sinceSwitch);
  expect((await primary.client.role())[0]).toBe('master');
});

test('a script that only enqueues exits by itself, with Sentinels up, down and hung', async ({
  project,
  redis,
  redisServer,
}) => {
  const [up, hung] = await Promise.all([startSentinel(redisServer.port), startSentinel(redisServer.port)]);
  hung.child.kill('SIGSTOP');
  const sentinels = ['gone.invalid', `127.0.0.1:${await freePort()}`, up.url, hung.url];
  project.write({
    'enqueue.js': `
      import { Yardmaster } from 'yardmaster';
      const app = new Yardmaster({ redis: { name: 'jobs', sentinels: ${JSON.stringify(sentinels)} } });
      await app.push({ worker: 'Any', args: [] });`,
  });
  expect(await project.node(['enqueue.js']).exited).toMatchObject({ code: 0, stdout: '', stderr: '' });
  expect(await redis.llen('queue:default')).toBe(1);
});

test('Sentinels and the primary each get their own password, and mistakes are named', async ({ newApp }) => {
  const primary = await startRedis('--requirepass', 'for-redis');
  const { port } = await startSentinel(primary.port, { password: 'for-sentinel' });
  const redis = {
    name: 'jobs',
    sentinels: [`redis://:for-sentinel@127.0.0.1:${port}/2`],
    password: 'for-redis',
  };

  await expectToWork(newApp({ redis }));
  expect((await primary.client.info('keyspace')).match(/^db\d+/gm)).toEqual(['db2']);

  const start = (changes) => newApp({ redis: { ...redis, ...changes } }).start();
  await expect(start({ sentinelPassword: 'wrong' })).rejects.toThrow(
    'Check sentinelUsername and sentinelPassword',
  );
  await expect(start({ sentinels: [{ host: '127.0.0.1', port }] })).rejects.toThrow('sentinelPassword');
  await expect(start({ password: 'wrong' })).rejects.toThrow('Check the user and password');
  await expect(start({ name: 'job' })).rejects.toThrow('unknown to that Sentinel');
});

test('TLS reaches both Sentinel and the primary', async ({ newApp }) => {
  const { ca, settings } = makeCertificates('IP:127.0.0.1');
  const tls = { ...settings, 'tls-auth-clients': 'no', 'tls-replication': 'yes' };
  const [redisPort, port] = [await freePort(), await freePort()];
  await startRedis(...asFlags({ ...tls, 'tls-port': redisPort }));
  await startSentinel(redisPort, {
    lines: Object.entries({ ...tls, 'tls-port': port }).map((line) => line.join(' ')),
  });
  await expectToWork(
    newApp({ redis: { name: 'jobs', sentinels: [`rediss://127.0.0.1:${port}`], tls: { ca } } }),
  );
});
