import { once } from 'node:events';
import { createServer } from 'node:net';
import { inspect } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { test } from '../support/cli.js';
import { startRedis } from '../support/deployments.js';

const PASSWORD = 'open-sesame';
const APP = { 'jobs.js': "import { Yardmaster } from 'yardmaster'; export const app = new Yardmaster();" };

/** A stand-in for Redis that answers each command by its name. */
async function startMock(replies) {
  const server = createServer((socket) =>
    socket
      .on('error', () => {})
      .on('data', (request) =>
        socket.write(`${replies[String(request).split('\r\n')[2].toLowerCase()]}\r\n`),
      ),
  ).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return `127.0.0.1:${server.address().port}`;
}

const MISTAKES = {
  'a wrong password': {
    host: async () => `127.0.0.1:${(await startRedis('--requirepass', 'another')).port}`,
    says: /WRONGPASS.*Check the user and password/,
  },
  'an unknown host': { host: async () => 'redis.invalid', says: /redis\.invalid.*Check the host name/ },
  'too old a Redis': {
    // As Redis 6.2 answers.
    host: () =>
      startMock({
        auth: '+OK',
        evalsha: '-NOSCRIPT No matching script. Please use EVAL.',
        eval: "-ERR Error compiling script (new function): user_script:1: unexpected symbol near '#'",
      }),
    says: /too old\. Yardmaster needs Redis 7\.0/,
  },
  'a server that repeats the password': {
    host: () => startMock({ auth: `-ERR unknown command 'auth', with args beginning with: '${PASSWORD}'` }),
    says: /unknown command 'auth'/,
  },
  'data in a newer format': {
    async host() {
      const { port, client } = await startRedis('--requirepass', PASSWORD);
      await client.set('yardmaster:format', '2');
      onTestFinished(async () => expect(await client.keys('*')).toEqual(['yardmaster:format']));
      return `127.0.0.1:${port}`;
    },
    says: /format 2, and this release of Yardmaster knows format 1\. Upgrade/,
  },
};

test.for(Object.keys(MISTAKES))(
  '%s is refused at the first try, plainly',
  async (name, { newApp, logs, project }) => {
    const { host, says } = MISTAKES[name];
    const url = `redis://:${PASSWORD}@${await host()}`;

    const error = await newApp({ redis: url })
      .push({ worker: 'Any', args: [] })
      .catch((error) => error);
    expect(error).toMatchObject({ written: 'no', message: expect.stringMatching(says) });
    // That code comes only after waiting for Redis.
    expect(error.cause.code).not.toBe('REDIS_UNAVAILABLE');

    project.write(APP);
    const { code, stdout, stderr } = await project.yardmaster(['run', '-r', 'jobs.js'], { REDIS_URL: url })
      .exited;
    expect(code).toBe(1);
    expect(stderr.trim().split('\n')).toEqual([expect.stringMatching(says)]);
    expect(inspect([error, logs, stdout, stderr], { depth: null, showHidden: true })).not.toContain(PASSWORD);
  },
);

test('a missing password is named as the cause', async ({ newApp }) => {
  const { url } = await startRedis('--requirepass', PASSWORD);
  await expect(newApp({ redis: url }).start()).rejects.toThrow(/NOAUTH.*Check the user and password/);
});

test('a password that Redis does not ask for works, and is not printed', async ({ project, redisServer }) => {
  project.write(APP);
  const server = await project.serve(['-r', 'jobs.js'], {
    REDIS_URL: `redis://:${PASSWORD}@127.0.0.1:${redisServer.port}`,
  });
  const { code, stdout, stderr } = await server.kill('SIGTERM');
  expect(code).toBe(0);
  expect(stdout + stderr).not.toContain(PASSWORD);
});

test('a password that breaks its URL is not repeated in the error', ({ newApp }) => {
  for (const ending of ['/x', '#x', '?x', '%']) {
    const make = () => newApp({ redis: `redis://user:${PASSWORD}${ending}@localhost` });
    expect(make).toThrow('percent-encoded');
    expect(make).not.toThrow(PASSWORD);
  }
});
