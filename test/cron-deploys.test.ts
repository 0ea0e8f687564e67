import { expect } from 'vitest';
import { fillOnce } from './support/control.js';
import { beat, DAY, entry, KEY, newYear, skips, YEARLY } from './support/cron.js';
import { test as base } from './support/fixtures.js';
import { expiryOf } from './support/leftovers.js';

/** Servers with and without the yearly entry `beat`, on a Redis whose clock cannot be moved. */
class Deployment {
  ticks = [];

  constructor(newApp, redis, logs) {
    Object.assign(this, { newApp, redis, logs });
  }

  async withEntry(options) {
    const app = beat(this.newApp(), this.ticks, { schedule: YEARLY, ...options });
    const { identity } = await app.start();
    await expect.poll(() => this.redis.hget(KEY, 'publisher')).toBe(identity);
    return app;
  }

  async without(
    worker = { name: 'Beat', perform: ({ tick }) => this.ticks.push(tick.getTime()) },
    options = {},
  ) {
    const app = this.newApp();
    app.worker(worker);
    await app.start(options);
    return this.settled(app);
  }

  /** A server's calls are answered in order, so a few round trips outlast what it does in the background. */
  async settled(app) {
    for (let trips = 0; trips < 5; trips++) await app.admin.cron();
    return app;
  }

  /** Moves the entry's past back to the day before the last tick. */
  async tickPasses() {
    const shift = Date.now() - newYear(0) + DAY;
    for (const field of ['since', 'cursor', 'lackedSince'])
      if (await this.redis.hexists(KEY, field)) await this.redis.hincrby(KEY, field, -shift);
  }

  /** Starts two servers with the entry, and resolves to what became of the last tick. */
  async outcome(options) {
    const apps = [1, 2].map(() => beat(this.newApp(), this.ticks, { schedule: YEARLY, ...options }));
    await Promise.all(apps.map(async (app) => this.settled(await app.start().then(() => app))));
    const events = () => [...this.ticks, ...skips(this.logs).map(({ msg }) => msg)];
    await expect.poll(events, { timeout: 10_000 }).not.toEqual([]);
    await Promise.all(apps.map((app) => app.close()));
    return events();
  }
}

const test = base.extend({
  servers: ({ newApp, redis, logs }, use) => use(new Deployment(newApp, redis, logs)),
});

const RUNS = [newYear(0)];
const IS_STALE = [expect.stringMatching(/had been removed, or its schedule has changed/)];
const other = { name: 'Other', perform() {} };

test.for([
  ['does not run if a server was up without the entry', undefined, {}, IS_STALE],
  ['does not run if its worker was removed too', other, {}, IS_STALE],
  ["runs if only another app's server was up", other, { queues: ['golf'] }, RUNS],
  ['runs if only a service that cannot perform it was up', { name: 'Beat' }, { queues: ['default'] }, RUNS],
])('a missed tick %s', async ([, worker, options, expected], { servers }) => {
  const old = await servers.withEntry();
  const bystander = await servers.without(worker, options);
  await old.close();
  // It would take the job, and put it off.
  if (worker && !worker.perform) await bystander.close();
  await servers.tickPasses();
  expect(await servers.outcome()).toEqual(expected);
});

test.for([
  ['does not run if one of the same app was up, on other queues', 'Other', ['golf'], IS_STALE],
  ["runs if only another app's was up, on the same queue", 'Stranger', ['default'], RUNS],
])(
  'when no server knew its worker, a missed tick %s',
  async ([, name, queues, expected], { servers, newApp, redis }) => {
    const old = beat(newApp(), [], { schedule: YEARLY });
    old.worker(other);
    await old.start();
    await expect.poll(() => redis.exists(KEY)).toBe(1);
    await servers.without({ ...other, name }, { queues });
    await old.close();
    await servers.tickPasses();
    expect(await servers.outcome()).toEqual(expected);
  },
);

test('a tick does not run if the entry was removed, and then every server stopped', async ({ servers }) => {
  await (await servers.withEntry()).close();
  await (await servers.without()).close();
  await servers.tickPasses();
  expect(await servers.outcome()).toEqual(IS_STALE);
});

test('nor if the deploy that added the entry was rolled back', async ({ servers }) => {
  const old = await servers.without();
  const canary = await servers.withEntry();
  await expect.poll(() => servers.redis.hexists(KEY, 'lackedBy')).toBe(1);
  await canary.close();
  await servers.settled(old);
  await servers.tickPasses();
  expect(await servers.outcome()).toEqual(IS_STALE);
});

test('a tick runs if the servers without the entry had gone before those with it', async ({ servers }) => {
  const next = await servers.withEntry();
  await (await servers.without()).close();
  await next.close();
  await servers.tickPasses();
  expect(await servers.outcome()).toEqual(RUNS);
});

test('and if a server without the entry is the first to start after a downtime', async ({ servers }) => {
  await (await servers.withEntry()).close();
  await servers.tickPasses();
  await servers.without();
  expect(await servers.outcome()).toEqual(RUNS);
});

test.for([
  ['runs if the new schedule has it too', { schedule: '0 0 1 1,7 *' }, RUNS],
  ['runs if the new zone has it too', { timeZone: 'Africa/Abidjan' }, RUNS],
  ['is logged if the new schedule lacks it', { schedule: '0 1 1 1 *' }, IS_STALE],
  ['is logged with catchUp: false', { catchUp: false }, [expect.stringMatching(/no server enqueued/)]],
])('a tick from a downtime %s', async ([, options, expected], { servers }) => {
  await (await servers.withEntry()).close();
  await servers.tickPasses();
  expect(await servers.outcome(options)).toEqual(expected);
});

test('after a new schedule was rolled back, a downtime catches up by the old one', async ({ servers }) => {
  const old = await servers.withEntry();
  await (await servers.withEntry({ schedule: '0 1 1 1 *' })).close();
  await expect.poll(() => entry(old), { timeout: 10_000 }).toMatchObject({ schedule: YEARLY });
  await old.close();
  await servers.tickPasses();
  expect(await servers.outcome()).toEqual(RUNS);
});

test('an entry outlasts eviction, also one that was stored with a TTL', async ({ servers, redis }) => {
  await (await servers.withEntry()).close();
  for (const key of [KEY, 'yardmaster:crons']) await redis.pexpire(key, 60 * DAY);
  const app = await servers.withEntry();
  await app.admin.pauseCron('beat');
  await fillOnce(redis);
  expect(await entry(app)).toMatchObject({ paused: true });
});

test.for(['is paused', 'has a server again'])(
  'an entry outlasts its time if it %s',
  async (reason, { servers, newApp, redis }) => {
    const app = await servers.withEntry();
    if (reason === 'is paused') await app.admin.pauseCron('beat').then(() => app.close());
    await redis.zadd('yardmaster:expiries', 1, KEY);
    await newApp().start({ queues: ['golf'] });
    await expect.poll(() => expiryOf(redis, KEY)).toBeGreaterThan(Date.now() + 59 * DAY);
    expect(await newApp().admin.cron()).toHaveLength(1);
  },
);
