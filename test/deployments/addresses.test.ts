import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { test } from '../support/cli.js';
import { expectToWork, startRedis, tempFolder } from '../support/deployments.js';

test('any password works in a URL, once it is percent-encoded', async ({ newApp, redis, redisServer }) => {
  const password = fc.string({ minLength: 1, unit: fc.constantFrom(...'a1 @:/?#%&+=\\"\'é😀') });
  await fc.assert(
    fc.asyncProperty(password, async (password) => {
      await redis.acl('SETUSER', 'a@b', 'reset', 'on', `>${password}`, '~*', '+@all');
      const url = `redis://a%40b:${encodeURIComponent(password)}@127.0.0.1:${redisServer.port}`;
      const jid = await newApp({ redis: url }).push({ worker: 'Any', args: [] });
      expect((await redis.queued('default')).at(-1).jid).toBe(jid);
    }),
    { seed: 1, numRuns: 30 },
  );
});

test('a server works with a password alone', async ({ newApp }) => {
  const { port } = await startRedis('--requirepass', 'p@ss/w#rd');
  await expectToWork(newApp({ redis: `redis://:p%40ss%2Fw%23rd@127.0.0.1:${port}` }));
});

test('an app keeps to its database', async ({ newApp, redis, redisServer }) => {
  await expectToWork(newApp({ redis: `${redisServer.url}/3` }));
  expect((await redis.info('keyspace')).match(/^db\d+/gm)).toEqual(['db3']);
});

test('a database that Redis lacks is an error, and nothing goes to database 0', async ({
  newApp,
  redis,
  redisServer,
}) => {
  const app = newApp({ redis: `${redisServer.url}/99` });
  await expect(app.push({ worker: 'Any', args: [] })).rejects.toThrow(
    /certainly not.*Check the database number/,
  );
  await expect(app.start()).rejects.toThrow(/database 99.*Check the database number/);
  expect(await redis.dbsize()).toBe(0);
});

test.for(['/jobs', '/-1', '/1.5', '/1/2', '?db=', '?db=one', '?database=1'])(
  'a URL that ends in %s is refused',
  (ending, { newApp, redisServer }) => {
    expect(() => newApp({ redis: redisServer.url + ending })).toThrow(/a number for the database/);
  },
);

test('a server works through a Unix socket', async ({ newApp }) => {
  const path = join(tempFolder(), 'my redis.sock');
  const { client } = await startRedis('--unixsocket', path, '--requirepass', 'secret');
  await expectToWork(newApp({ redis: { url: `unix://${encodeURI(path)}?db=2`, password: 'secret' } }));
  expect((await client.info('keyspace')).match(/^db\d+/gm)).toEqual(['db2']);
});

test('two apps with different prefixes never see each other', async ({ newApp, redis }) => {
  const prefixes = ['shop:', 'shop:eu:'];
  const runs = { 'shop:': [], 'shop:eu:': [] };
  const workers = [];
  for (const prefix of prefixes) {
    const app = newApp({ prefix });
    const perform = (job, from) => {
      if (job.attempt === 1) throw new Error('Not yet');
      runs[prefix].push(from);
    };
    workers.push(app.worker({ name: 'Same', retryIn: () => '10ms', perform }));
    await app.start();
  }

  for (const [index, Same] of workers.entries())
    for (let i = 0; i < 10; i++) await Same.performIn(`${i * 2}ms`, prefixes[index]);

  await expect.poll(() => redis.mget('shop:stat:processed', 'shop:eu:stat:processed')).toEqual(['20', '20']);
  for (const prefix of prefixes) {
    expect(runs[prefix]).toEqual(Array(10).fill(prefix));
    expect(await redis.scard(`${prefix}processes`)).toBe(1);
  }
  expect((await redis.keys('*')).filter((key) => !key.startsWith('shop:'))).toEqual([]);
});
