import fc from 'fast-check';
import { expect } from 'vitest';
import { test } from './support/fixtures.js';

const QUEUES = ['default', 'golf'];

// With what separates jobs on their way, and lengths on both sides of the one at which a job travels alone.
const awkward = fc.string({ unit: fc.constantFrom(...'a\n\r\0"\\},é東😀\u2028'), maxLength: 8 });
const length = fc.oneof(fc.constant(0), fc.integer({ min: 990, max: 1030 }), fc.constant(20_000));
const text = fc.tuple(awkward, length).map(([start, length]) => start.padEnd(length, 'é'));

const order = fc.record({
  worker: fc.constantFrom('Plain', 'Plain', 'Kept', 'Unique'),
  options: fc.record(
    { queue: fc.constant('golf'), delay: fc.constant('1h'), context: fc.record({ note: awkward }) },
    { requiredKeys: [] },
  ),
  texts: fc.array(text, { minLength: 1, maxLength: 5 }),
});

const WAYS = {
  'app.enqueue()': async (app, jobs) =>
    (await app.enqueue(jobs.map(({ target, args }) => target.job(...args)))).map(({ jid }) => jid),
  'calls in one tick': (_app, jobs) =>
    Promise.all(jobs.map(({ target, args }) => target.performAsync(...args))),
  'a transaction with middleware': (app, jobs) => {
    if (!app.hasMiddleware) app.useClient((_job, next) => next());
    app.hasMiddleware = true;
    return app.transactional(() => WAYS['app.enqueue()'](app, jobs));
  },
};

test.for(Object.keys(WAYS))(
  'any mix of jobs from %s is stored byte for byte, and in order for each queue',
  async (way, { app, redis }) => {
    const workers = {
      Plain: app.worker({ name: 'Plain' }),
      Kept: app.worker({ name: 'Kept', keepResult: true }),
      Unique: app.worker({ name: 'Unique', deduplicate: true }),
    };
    const summary = (json) => {
      const { jid, class: worker, context, enqueued_at } = JSON.parse(json);
      const args = /"args":(.*),"created_at":\d{10}\.\d{3}[,}]/s.exec(json)[1];
      return { jid, worker, args, context, isQueued: enqueued_at !== undefined };
    };
    const byJid = (a, b) => a.jid.localeCompare(b.jid);

    const property = fc.asyncProperty(fc.array(order, { minLength: 1, maxLength: 12 }), async (orders) => {
      await redis.flushall();
      const jobs = orders.flatMap(({ worker, options, texts }, n) =>
        texts.map((text, m) => ({
          worker,
          options,
          target: workers[worker].set(options),
          args: [n, m, text],
        })),
      );

      const jids = await WAYS[way](app, jobs);

      const expected = (place) =>
        jobs.flatMap(({ worker, options: { queue = 'default', delay, context }, args }, n) =>
          place === (delay ? 'schedule' : queue)
            ? { jid: jids[n], worker, args: JSON.stringify(args), context, isQueued: !delay }
            : [],
        );
      for (const queue of QUEUES)
        expect((await redis.lrange(`queue:${queue}`, 0, -1)).reverse().map(summary)).toEqual(expected(queue));
      const scheduled = (await redis.zrange('schedule', 0, -1)).map(summary);
      expect(scheduled.sort(byJid)).toEqual(expected('schedule').sort(byJid));

      const jidsOf = (name) => jids.filter((_, n) => jobs[n].worker === name).sort();
      const records = await redis.keys('yardmaster:result:*');
      expect(records.map((key) => key.split(':').at(-1)).sort()).toEqual(jidsOf('Kept'));
      const locks = await Promise.all((await redis.keys('yardmaster:lock:*')).map((key) => redis.get(key)));
      expect(locks.map((lock) => lock.split(' ')[0]).sort()).toEqual(jidsOf('Unique'));
    });
    await fc.assert(property, { seed: 8, numRuns: 40 });
  },
);

test('of twins in one call, small or large, the first stands and the others keep their order', async ({
  app,
  redis,
}) => {
  const Unique = app.worker({ name: 'Unique', deduplicate: { key: (id) => id } });
  const property = fc.asyncProperty(
    fc.array(fc.tuple(fc.nat(5), text), { maxLength: 20 }),
    async (tuples) => {
      await redis.flushall();
      const jids = await Unique.performBulk(tuples);

      const firsts = tuples.map(([id]) => tuples.findIndex(([other]) => other === id));
      expect(jids).toEqual(firsts.map((first) => jids[first]));
      expect(await redis.queued('default')).toMatchObject(
        [...new Set(firsts)].map((first) => ({ jid: jids[first], args: tuples[first] })),
      );
    },
  );
  await fc.assert(property, { seed: 8, numRuns: 40 });
});

test('groups of any size, enqueued together, keep their order and are told of their duplicates', async ({
  app,
  redis,
}) => {
  const [Plain, Unique] = [app.worker({ name: 'Plain' }), app.worker({ name: 'Unique', deduplicate: true })];
  const size = fc.constantFrom(1, 2, 249, 250, 251, 999, 1000, 1001);
  const group = fc.record({ size, isUnique: fc.boolean(), first: fc.nat(600) });
  const property = fc.asyncProperty(fc.array(group, { minLength: 1, maxLength: 5 }), async (groups) => {
    await redis.flushall();
    const given = groups.map(({ size, isUnique, first }) =>
      Array.from({ length: size }, (_, n) => (isUnique ? Unique : Plain).job(first + n)),
    );

    const enqueued = (await Promise.all(given.map((jobs) => app.enqueue(jobs)))).flat();

    const standing = new Map();
    const expected = given.flat().map(({ worker, args: [id] }, n) => {
      if (worker === 'Unique' && standing.has(id)) return { jid: standing.get(id), duplicate: true };
      if (worker === 'Unique') standing.set(id, enqueued[n].jid);
      return { jid: enqueued[n].jid, duplicate: false };
    });
    expect(enqueued).toEqual(expected);
    const queued = (await redis.queued('default')).map(({ jid }) => jid);
    expect(queued).toEqual(expected.flatMap(({ jid, duplicate }) => (duplicate ? [] : jid)));
  });
  await fc.assert(property, { seed: 8, numRuns: 20 });
});
