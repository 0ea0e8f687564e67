// Debian packages only Sidekiq 6.4, so these samples stand in for 7.3 and 8.
import { inflateSync } from 'node:zlib';
import { describe, expect } from 'vitest';
import { latch, test } from '../support/fixtures.js';

const VERSIONS = [
  {
    version: '7.3',
    time: (ms) => `${(ms / 1000).toFixed(3)}4321`,
    wrapper: 'ActiveJob::QueueAdapters::SidekiqAdapter::JobWrapper',
  },
  { version: '8', time: String, wrapper: 'Sidekiq::ActiveJob::Wrapper' },
];

/** Values that would change if JavaScript parsed them and wrote them again. */
const DELICATE = '[12345678901234567891,2.0,-0.0,1e+22,{},[],{"z":1,"9":2,"__proto__":3}]';

const failsAlways = { name: 'Billing::ChargeJob', retryIn: () => '1h', perform: (job) => job.missing() };

describe.each(VERSIONS)('in the shape of Sidekiq $version', ({ time, wrapper }) => {
  const sample = (members, name = 'Billing::ChargeJob') =>
    `{"queue":"default","class":"${name}","jid":"${crypto.randomUUID()}","created_at":${time(Date.now())},${members}}`;

  test('arguments and unknown fields keep their bytes from the schedule to the dead set', async ({
    app,
    redis,
  }) => {
    const kept = [`"args":${DELICATE}`, `"cattr":{"ids":${DELICATE}}`, '"tags":["vip"]', '"bid":"b-1"'];
    await redis.zadd('schedule', '1.5', sample(`"retry":1,${kept}`));
    app.worker({ ...failsAlways, retryIn: () => '1ms' });
    await app.start();

    await expect.poll(() => redis.zcard('dead')).toBe(1);
    const [json] = await redis.zrange('dead', 0, 0);
    for (const member of kept) expect(json).toContain(member);
    // Sidekiq 8 would read a whole number as milliseconds.
    for (const field of ['enqueued_at', 'failed_at', 'retried_at'])
      expect(json).toMatch(new RegExp(`"${field}":\\d{10}\\.\\d`));
  });

  test('retry_for counts from the first failure, in place of the default limit', async ({ app, redis }) => {
    const failed = (name, secondsAgo, members) =>
      sample(
        `"args":["${name}"],"retry_for":600,"failed_at":${time(Date.now() - secondsAgo * 1000)},${members}`,
      );
    await redis.lpush(
      'queue:default',
      sample('"args":["first failure"],"retry":true,"retry_for":600'),
      failed('in time', 500, '"retry":true,"retry_count":40'),
      failed('too late', 700, '"retry":true,"retry_count":0'),
      failed('too often', 500, '"retry":2,"retry_count":1'),
    );
    app.worker(failsAlways);
    await app.start();

    await expect.poll(() => redis.get('stat:failed')).toBe('4');
    const names = async (set) => (await redis.inSet(set)).map(({ args }) => args[0]).sort();
    expect(await names('retry')).toEqual(['first failure', 'in time']);
    expect(await names('dead')).toEqual(['too late', 'too often']);
  });

  test('an ActiveJob reaches its worker with plain arguments, and is stored with its markers', async ({
    app,
    redis,
  }) => {
    const serialized = (type, value) => ({
      _aj_serialized: `ActiveJob::Serializers::${type}Serializer`,
      value,
    });
    const money = { _aj_serialized: 'MoneySerializer', value: 5, currency: 'EUR' };
    const given = [
      { _aj_globalid: 'gid://shop/Order/7' },
      [serialized('Symbol', 'card'), serialized('Time', '2030-01-31T09:00:00.000000000Z'), money],
      { nested: { id: 1, _aj_hash_with_indifferent_access: true }, _aj_symbol_keys: ['nested'] },
      { force: true, _aj_ruby2_keywords: ['force'] },
    ];
    const args = [
      {
        job_class: 'Billing::ChargeJob',
        job_id: 'a1',
        queue_name: 'default',
        arguments: given,
        executions: 0,
      },
    ];
    await redis.lpush(
      'queue:default',
      sample(`"retry":true,"wrapped":"Billing::ChargeJob","args":${JSON.stringify(args)}`, wrapper),
    );
    const seen = latch();
    app.worker({ ...failsAlways, perform: (job, ...args) => job.missing(seen.open([job.worker, ...args])) });
    await app.start();

    expect(await seen).toEqual([
      'Billing::ChargeJob',
      'gid://shop/Order/7',
      ['card', '2030-01-31T09:00:00.000000000Z', money],
      { nested: { id: 1 } },
      { force: true },
    ]);
    await expect.poll(() => redis.inSet('retry')).toMatchObject([{ class: wrapper, args }]);
  });
});

test('our process and its failures have what the Web UI of 7.3 and 8 reads', async ({ app, redis }) => {
  const finish = latch();
  const jid = await app.worker({ name: 'Slow', perform: () => finish }).performAsync();
  await app.worker(failsAlways).performAsync();
  await app.start({
    lease: '1s',
    queues: ['default,2'],
    capsules: { low: { queues: ['beta'], concurrency: 1 } },
  });
  const [identity] = await redis.smembers('processes');
  await expect
    .poll(() => Promise.all([redis.hget(identity, 'busy'), redis.zcard('retry')]))
    .toEqual(['1', 1]);

  const { info, ...fields } = await redis.hgetall(identity);
  expect(fields).toMatchObject({
    concurrency: '3',
    quiet: 'false',
    beat: expect.stringMatching(/^\d{10}\.\d+$/),
  });
  expect(JSON.parse(info)).toMatchObject({
    identity,
    started_at: expect.closeTo(Date.now() / 1000, -3),
    concurrency: 3,
    labels: [],
    embedded: true,
    queues: ['default', 'beta'],
    weights: [{ default: 2 }, { beta: 0 }],
    capsules: {
      default: { concurrency: 2, mode: 'weighted', weights: { default: 2 } },
      low: { mode: 'strict', weights: { beta: 0 } },
    },
  });
  expect((await redis.hvals(`${identity}:work`)).map((work) => JSON.parse(work))).toEqual([
    {
      queue: 'default',
      payload: expect.stringContaining(jid),
      run_at: expect.closeTo(Date.now() / 1000, -3),
    },
  ]);
  const [{ queue, error_backtrace: backtrace }] = await redis.inSet('retry');
  expect(queue).toBe('default');
  expect(JSON.parse(inflateSync(Buffer.from(backtrace, 'base64')))[0]).toContain('shapes.test.ts');
  finish.open();
});

// At the pace of the sweep of a quiet queue, these would outlast the wait.
test('a trickle of jobs that ring no bell is followed closely', async ({ app, redis }) => {
  let done = 0;
  const push = () =>
    redis.lpush('queue:default', JSON.stringify({ class: 'Drip', args: [], jid: String(done) }));
  app.worker({ name: 'Drip', perform: () => void (++done < 40 && setTimeout(push, 20)) });
  await app.start();
  await push();
  await expect.poll(() => done).toBe(40);
});
