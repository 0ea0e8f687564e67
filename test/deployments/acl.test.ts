import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../support/cli.js';
import { expectToControlTraffic, expectToWork } from '../support/deployments.js';

const [documented] = readFileSync('docs/redis.md', 'utf8').match(/^ACL SETUSER .*/m);

/** Creates the manual's user, and leaves no other way in. */
async function createUser({ redis, redisServer }, ...changes) {
  await redis.call(...documented.split(' '), ...changes);
  await redis.acl('SETUSER', 'default', '>unknown');
  return { redis: `redis://yardmaster:PASSWORD@127.0.0.1:${redisServer.port}/1`, prefix: 'billing:' };
}

test("the manual's user can do everything, and is denied nothing", async ({
  newApp,
  redis,
  redisServer,
  logs,
}) => {
  const app = newApp(await createUser({ redis, redisServer }));
  const deaths = [];
  app.on('death', (job) => deaths.push(job.jid));
  const Doomed = app.worker({ name: 'Doomed', retry: 0, perform: () => Promise.reject(new Error('No')) });
  const jid = await Doomed.performAsync();

  await expectToWork(app);
  await expectToControlTraffic(app);

  expect(deaths).toEqual([jid]);
  expect(await redis.acl('LOG')).toEqual([]);
  expect(logs.filter(({ level }) => level === 'error')).toEqual([]);
});

test("the manual's user can do no harm outside the app", async ({ redis, redisServer }) => {
  await createUser({ redis, redisServer });
  for (const command of [
    'FLUSHALL',
    'KEYS *',
    'CONFIG GET dir',
    'SCRIPT FLUSH',
    'FUNCTION FLUSH',
    'GET other',
  ])
    expect(await redis.acl('DRYRUN', 'yardmaster', ...command.split(' '))).toMatch(/no permissions/);
});

test('a user without channels or INFO still works', async ({ newApp, redis, redisServer, logs }) => {
  await expectToWork(newApp(await createUser({ redis, redisServer }, 'resetchannels', '-info')));
  expect(logs.filter(({ level }) => level === 'error')).toEqual([]);
});

test.for([['-evalsha'], ['resetkeys', '~other:*'], ['-lpush']])(
  'a user with %s is sent to the manual',
  async (changes, { newApp, redis, redisServer }) => {
    const app = newApp(await createUser({ redis, redisServer }, ...changes));
    await expect(app.push({ worker: 'Any', args: [] })).rejects.toThrow(
      'permissions that docs/redis.md lists',
    );
  },
);
