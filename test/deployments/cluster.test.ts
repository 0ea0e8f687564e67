import { expect } from 'vitest';
import { test } from '../support/cli.js';
import { expectToWork, Load, QUICK_REPLICATION, startRedis } from '../support/deployments.js';
import { freePort } from '../support/redis-server.js';

const SLOTS = 16384;
const prefix = '{jobs}:';

/** Each node gets an epoch of its own, as from redis-cli. While equal ones are being settled, a slot can move back. */
async function addNode(peers) {
  const busPort = await freePort();
  const node = await startRedis('--cluster-enabled', 'yes', '--cluster-port', busPort, ...QUICK_REPLICATION);
  node.id = await node.client.cluster('MYID');
  await node.client.cluster('SET-CONFIG-EPOCH', peers.length + 1);
  for (const { client } of peers) await client.cluster('MEET', '127.0.0.1', node.port, busPort);
  return node;
}

/** Three primaries. `owner` holds the slot of the prefix. */
async function startCluster() {
  const nodes = [];
  while (nodes.length < 3) nodes.push(await addNode(nodes));
  const edge = (index) => Math.floor((SLOTS * index) / 3);
  for (const [index, { client }] of nodes.entries())
    await client.cluster('ADDSLOTSRANGE', edge(index), edge(index + 1) - 1);
  for (const { client } of nodes)
    await expect.poll(() => client.cluster('INFO')).toContain('cluster_state:ok');
  const slot = await nodes[0].client.cluster('KEYSLOT', prefix);
  const owner = nodes.findLast((_node, index) => edge(index) <= slot);
  return { nodes, slot, owner, others: nodes.filter((node) => node !== owner) };
}

test('apps with hash tags spread over a cluster from any address, and one without is told', async ({
  newApp,
  project,
}) => {
  const { nodes, others } = await startCluster();

  await Promise.all([
    expectToWork(newApp({ prefix: '{a}:', redis: { cluster: nodes.map(({ url }) => url) } })),
    expectToWork(newApp({ prefix: '{b}:', redis: { cluster: ['redis://gone.invalid', others[0].url] } })),
    expectToWork(newApp({ prefix: '{c}:', redis: others[1].url })),
  ]);
  for (const { client } of nodes) expect(await client.keys('*stat:processed')).toHaveLength(1);

  const advice = /On Redis Cluster the app's prefix needs a hash tag/;
  for (const prefix of ['', 'jobs:', '{}:'])
    await expect(newApp({ prefix, redis: others[0].url }).push({ worker: 'Any', args: [] })).rejects.toThrow(
      advice,
    );
  project.write({
    'jobs.js': "import { Yardmaster } from 'yardmaster'; export const app = new Yardmaster();",
  });
  const { code, stderr } = await project.yardmaster(['run', '-r', 'jobs.js', '--redis', others[0].url])
    .exited;
  expect([code, ...stderr.trim().split('\n')]).toEqual([1, expect.stringMatching(advice)]);

  const inDatabase = newApp({ prefix, redis: { cluster: [`${others[0].url}/1`] } });
  await expect(inDatabase.start()).rejects.toThrow('Check the database number');
});

test('under load, a slot migration and then a failover lose and repeat nothing', async ({ newApp }) => {
  const { nodes, slot, owner: source, others } = await startCluster();
  const [target] = others;
  const replica = await addNode(nodes);
  await expect.poll(() => replica.client.cluster('REPLICATE', target.id)).toBe('OK');
  await expect.poll(() => replica.client.cluster('INFO')).toContain('cluster_state:ok');
  const app = newApp({ prefix, redis: { cluster: [source.url] } });
  const load = await Load.on(app);

  await target.client.cluster('SETSLOT', slot, 'IMPORTING', source.id);
  await source.client.cluster('SETSLOT', slot, 'MIGRATING', target.id);
  const keysLeft = () => source.client.cluster('GETKEYSINSLOT', slot, 1000);
  const migrate = (keys) => source.client.migrate('127.0.0.1', target.port, '', 0, 5000, 'KEYS', ...keys);
  const keys = await keysLeft();
  await migrate(keys.slice(0, keys.length / 2));

  // With the keys on two nodes, a script on either would act on half the truth.
  const acknowledged = load.acknowledged.length;
  const turnedAway = async () =>
    Number(/errorstat_ASK:count=(\d+)/.exec(await source.client.info('errorstats'))?.[1] ?? 0);
  await expect.poll(turnedAway).toBeGreaterThan(12);
  expect(load.acknowledged.length).toBeLessThanOrEqual(acknowledged + 10);
  expect(keys).toEqual(expect.arrayContaining(await keysLeft()));

  await migrate(await keysLeft());
  for (const { client } of new Set([target, source, ...nodes]))
    await client.cluster('SETSLOT', slot, 'NODE', target.id);
  await load.flows();
  expect(await source.client.dbsize()).toBe(0);

  for (const { client } of nodes)
    await expect.poll(() => client.cluster('REPLICAS', target.id)).toHaveLength(1);
  await expect.poll(() => replica.client.info('replication')).toContain('master_link_status:up');
  await replica.client.cluster('FAILOVER');
  await expect.poll(async () => (await target.client.role())[0]).toBe('slave');
  await load.flows();

  await load.expectNoneLost();
  expect({ repeated: load.repeated, refused: load.refused }).toEqual({ repeated: [], refused: [] });
});
