import { describe, expect } from 'vitest';
import { test } from './support/cli.js';

const jobs = (threads) => `
  import { Yardmaster } from 'yardmaster';
  export const app = new Yardmaster({ capsules: { default: { threads: ${threads}, concurrency: 1 } } });
  const coded = (code, options) => Object.assign(new Error('about ' + code, options), { code });
  const secrets = (more) => ({
    status: 401,
    rawHeaders: ['Host', 'a.test', 'Authorization', 'Token hunter2', 'Api-Key', 'hunter2'],
    argv: ['x', '--password', 'hunter2'],
    field: { name: 'password', rules: {}, value: 'hunter2' },
    authorization: 'a'.repeat(90) + '\\nhunter2',
    map: new Map([['token', 'a'.repeat(90) + '\\nhunter2']]),
    yaml: 'a'.repeat(90) + '\\ntoken:\\n  hunter2',
    error: Object.assign(new Error('inner'), { headers: ['Host', 'h', 'Token', 'hunter2'] }),
    ...more,
  });
  const ERRORS = {
    object: () => Object.defineProperty(secrets(), 'getter', { enumerable: true, get() { throw 1; } }),
    cause: () => new Error('outer', { cause: secrets() }),
    members: () => new AggregateError([secrets(), secrets({ uncloneable() {} })]),
    nested() {
      const members = [coded('ECONNREFUSED'), 'a string', coded(11000, { cause: { status: 402, retry() {} } })];
      return coded('OUTER', { cause: new AggregateError(members, 'all of https://ann:hunter2@a.test failed') });
    },
    deep: () => [1, 2, 3, 4, 5, 6, 7].reduce((cause, n) => coded('E' + n, { cause }), coded('ROOT')),
    endless() {
      const error = new AggregateError(Array.from({ length: 5000 }, () => new Error('x'.repeat(2000))), 'many');
      return Object.assign(error, { cause: error });
    },
  };
  app.worker({ name: 'Fails', perform(job, kind) { throw ERRORS[kind](); } });`;

const NESTED = {
  code: 'OUTER',
  cause: {
    name: 'AggregateError',
    errors: [
      { code: 'ECONNREFUSED' },
      { message: 'a string' },
      { code: 11000, cause: { message: expect.stringContaining('402') } },
    ],
  },
};

describe.for([false, true])('with threads: %s', (threads) => {
  test('a failure keeps its code, cause and members wherever it is shown', async ({ app, project }) => {
    project.write({ 'jobs.js': jobs(threads) });
    const Fails = app.worker({ name: 'Fails', retry: 0, keepResult: true });
    const [nested, deep, endless] = await Fails.performBulk([['nested'], ['deep'], ['endless']]);
    const server = await project.serve(['-r', 'jobs.js']);
    await expect(Fails.result(endless)).rejects.toThrow('many');

    await expect(Fails.result(nested)).rejects.toMatchObject({ cause: NESTED });
    expect((await Fails.status(nested)).error).toMatchObject(NESTED);
    expect((await app.admin.job(nested)).error).toMatchObject({ class: 'Error', ...NESTED });
    await expect.poll(() => server.logs.find(({ jid }) => jid === nested)?.error).toMatchObject(NESTED);
    expect((await app.admin.jobs({ error: 'econnrefused' })).jobs).toMatchObject([{ jid: nested }]);
    expect((await app.admin.jobs({ error: 'ROOT' })).jobs).toMatchObject([{ jid: deep }]);
    expect((await app.admin.jobs({ text: 'hunter' })).jobs).toEqual([]);

    const { stdout } = await project.yardmaster(['jobs', 'show', nested]).exited;
    expect(stdout).toMatch(/Code: OUTER.*Caused by: AggregateError.*Includes: Error: about ECONNREFUSED/s);
    expect(stdout + server.stdout).not.toContain('hunter2');

    const { bytes, error } = await app.admin.job(endless);
    expect(bytes).toBeLessThan(15_000);
    expect(error.errors.at(-1).message).toBe('4991 more');
  });

  test('a thrown object is masked by its structure, as a cause or a member too', async ({ app, project }) => {
    project.write({ 'jobs.js': jobs(threads) });
    const Fails = app.worker({ name: 'Fails', retry: 0, keepResult: true });
    const jids = await Fails.performBulk([['object'], ['cause'], ['members']]);
    const server = await project.serve(['-r', 'jobs.js']);

    for (const jid of jids) {
      await expect(Fails.result(jid)).rejects.toThrow();
      const logged = () => server.logs.find((line) => line.jid === jid && line.error);
      await expect.poll(logged).toBeDefined();
      for (const shown of [logged(), await app.admin.job(jid)]) {
        expect.soft(JSON.stringify(shown)).not.toContain('hunter2');
        expect(JSON.stringify(shown)).toMatch(/status: 401.*a\.test.*inner/);
      }
    }
  });
});

test("a failure's details do not outlast it, whoever records the next", async ({ app, redis }) => {
  const errors = [new Error('first', { cause: new Error('behind') }), new Error('second')];
  const Fails = app.worker({
    name: 'Fails',
    retryIn: () => '1h',
    perform: () => Promise.reject(errors.shift()),
  });
  const jid = await Fails.performAsync();
  await app.start();
  await expect.poll(() => redis.inSet('retry')).toMatchObject([{ error_message: 'first' }]);

  const [first] = await redis.inSet('retry');
  await redis.zadd(
    'dead',
    Date.now() / 1000,
    JSON.stringify({ ...first, jid: 'ruby', error_message: 'other' }),
  );
  expect((await app.admin.job('ruby')).error).toEqual({ class: 'Error', message: 'other' });

  await app.admin.retry(jid);
  await expect.poll(() => redis.inSet('retry')).toMatchObject([{ error_message: 'second' }]);
  expect(JSON.stringify(await redis.inSet('retry'))).not.toContain('behind');
});
