import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { z } from 'zod';
import { ROOT, test } from './support/cli.js';
import { latch } from './support/fixtures.js';

const firstArgs = async (redis, queue = 'default') => (await redis.queued(queue)).map(({ args }) => args[0]);
const rollBack = () => Promise.reject(new Error('rolled back'));

/** A stream that yields once, and again when `gate` opens. */
async function* slowly(gate) {
  yield ['early'];
  await gate;
  yield ['late'];
}

async function enqueueInEveryWay(app, Work) {
  const { id } = await app.batch({ jobs: [], onDeath: Work.job('callback') });
  const jids = [
    await Work.performAsync('async'),
    await Work.performIn('1h', 'in'),
    await Work.performAt(new Date('2100-01-01'), 'at'),
    ...(await Work.performBulk([['list']])),
    ...(await Work.performBulk(slowly())),
    ...(await app.enqueue([Work.job('described')])).map(({ jid }) => jid),
    await app.push({ worker: 'Work', args: ['pushed'] }),
  ];
  return { jids, id };
}

test('jobs reach Redis when the function resolves, and not before', async ({ app, redis }) => {
  const Work = app.worker({ name: 'Work' });
  const { jids, id } = await app.transactional(async () => {
    const enqueued = await enqueueInEveryWay(app, Work);
    expect(await redis.dbsize()).toBe(0);
    return enqueued;
  });
  expect(await app.admin.batch(id)).toMatchObject({ state: 'succeeded' });

  const stored = [...(await redis.queued('default')), ...(await redis.inSet('schedule'))];
  expect(stored.map(({ jid }) => jid).sort()).toEqual(jids.toSorted());
  expect(await firstArgs(redis)).toEqual(['async', 'list', 'early', 'late', 'described', 'pushed']);
});

test('a throw drops them', async ({ app, redis }) => {
  const Work = app.worker({ name: 'Work' });
  await expect(app.transactional(() => enqueueInEveryWay(app, Work).then(rollBack))).rejects.toThrow(
    'rolled back',
  );
  await app.close();
  expect(await redis.dbsize()).toBe(0);
});

test('if Redis refuses one job it gets none, however many there are', async ({ app, redis }) => {
  const Work = app.worker({ name: 'Work' });
  await redis.set('queue:beta', 'not a list');
  const flush = app.transactional(async () => {
    await Work.performBulk(Array.from({ length: 2500 }, (_, n) => [n]));
    await Work.set({ queue: 'beta' }).performAsync();
  });
  await expect(flush).rejects.toMatchObject({ code: 'ENQUEUE_FAILED' });
  expect(await redis.llen('queue:default')).toBe(0);
});

test('arguments, schemas and middleware are checked inside, and once', async ({ app, redis }) => {
  const Work = app.worker({ name: 'Work', args: z.tuple([z.number()]) });
  const seen = [];
  app.useClient(async (job, next) => {
    seen.push(job.args[0]);
    if (job.args[0] < 0) throw new Error('negative');
    await next();
  });
  await app.transactional(async () => {
    await expect(Work.performAsync(Number.NaN)).rejects.toThrow('is NaN');
    await expect(Work.performAsync('1')).rejects.toThrow('do not fit its schema');
    await expect(Work.performAsync(-1)).rejects.toThrow('negative');
    await Work.performAsync(1);
  });
  expect(seen).toEqual([-1, 1]);
  expect(await firstArgs(redis)).toEqual([1]);
});

test.for([
  ['resolves', ['early', 'late', 'slow']],
  ['throws', []],
])(
  'an enqueue that was not awaited belongs to a function that %s',
  async ([ending, expected], { app, redis }) => {
    const Work = app.worker({ name: 'Work' });
    const gate = latch();
    app.useClient(async (job, next) => {
      if (job.args[0] === 'slow') await gate;
      await next();
    });
    let enqueues;
    const transaction = app.transactional(() => {
      enqueues = [Work.performAsync('slow'), Work.performBulk(slowly(gate))];
      if (ending === 'throws') throw new Error('rolled back');
    });
    const ended = Promise.allSettled([transaction]);
    await Work.set({ queue: 'beta' }).performAsync('outside');
    expect(await firstArgs(redis)).toEqual([]);

    gate.open();
    await ended;
    expect((await firstArgs(redis)).sort()).toEqual(expected);
    await Promise.all(enqueues);
    await app.close();
    expect((await firstArgs(redis)).sort()).toEqual(expected);
  },
);

test('an enqueue made after the function has ended goes straight out', async ({ app, redis }) => {
  const Work = app.worker({ name: 'Work' });
  const gate = latch();
  const late = [];
  const leaveBehind = (name) => void late.push(gate.then(() => Work.performAsync(name)));
  await app.transactional(() => leaveBehind('resolved'));
  await app.transactional(() => rollBack(leaveBehind('thrown'))).catch(() => {});

  gate.open();
  await Promise.all(late);
  expect(await firstArgs(redis)).toEqual(['resolved', 'thrown']);
});

test('nested calls behave like savepoints', async ({ app, redis }) => {
  const Work = app.worker({ name: 'Work' });
  const { tree } = fc.letrec((tie) => ({
    tree: fc.record({
      throws: fc.boolean(),
      steps: fc.array(fc.oneof({ maxDepth: 4 }, fc.nat(), tie('tree')), { maxLength: 4 }),
    }),
  }));
  const survivors = (node) =>
    typeof node === 'number' ? [node] : node.throws ? [] : node.steps.flatMap(survivors);
  const play = ({ steps, throws }) =>
    app
      .transactional(async () => {
        for (const step of steps) await (typeof step === 'number' ? Work.performAsync(step) : play(step));
        if (await redis.exists('queue:default')) throw new Error('sent early');
        if (throws) await rollBack();
      })
      .catch((error) => expect(error.message).toBe('rolled back'));

  const property = fc.asyncProperty(tree, async (root) => {
    await redis.del('queue:default');
    await play(root);
    expect(await firstArgs(redis)).toEqual(survivors(root));
  });
  await fc.assert(property, { seed: 6, numRuns: 60 });
});

test('what a nested call leaves behind belongs to the call around it', async ({ app, redis }) => {
  const Work = app.worker({ name: 'Work' });
  const outer = app.transactional(async () => {
    const gate = latch();
    const [late] = await app.transactional(() => [gate.then(() => Work.performAsync())]);
    gate.open();
    await late.then(rollBack);
  });
  await expect(outer).rejects.toThrow('rolled back');
  expect(await redis.dbsize()).toBe(0);
});

test('a nested call that outlives its parent shares its fate', async ({ app, redis }) => {
  const Work = app.worker({ name: 'Work' });
  const gate = latch();
  const nested = [];
  const nest = (name) => void nested.push(app.transactional(() => gate.then(() => Work.performAsync(name))));
  await app.transactional(() => nest('kept'));
  await app.transactional(() => rollBack(nest('dropped'))).catch(() => {});

  gate.open();
  await Promise.all(nested);
  expect(await firstArgs(redis)).toEqual(['kept']);
});

test('concurrent transactions, and other apps, do not mix', async ({ app, newApp, redis }) => {
  const Work = app.worker({ name: 'Work' });
  const Other = newApp().worker({ name: 'Other', urgency: 'high' });
  const numbers = [0, 1, 2, 3, 4, 5];
  await Promise.allSettled(
    numbers.map((n) =>
      app.transactional(async () => {
        await Work.performAsync(n);
        await Other.performAsync(n);
        await Work.performAsync(n);
        if (n % 2) await rollBack();
      }),
    ),
  );
  expect(await firstArgs(redis)).toEqual([0, 0, 2, 2, 4, 4]);
  expect(await firstArgs(redis, 'alpha')).toEqual(numbers);
});

test('duplicates are found when the jobs are sent, and a dropped job takes no lock', async ({
  app,
  redis,
}) => {
  const Work = app.worker({ name: 'Work', deduplicate: true });
  await app.transactional(() => Work.performAsync(1).then(rollBack)).catch(() => {});
  const [first] = await app.transactional(() => Work.performBulk([[1], [1]]));
  expect(await redis.queued('default')).toMatchObject([{ jid: first }]);
});

test('the enqueue that makes a transaction too large for one call is refused', async ({ app, redis }) => {
  const Work = app.worker({ name: 'Work' });
  await app.transactional(async () => {
    await Work.performBulk(Array.from({ length: 100_000 }, () => []));
    const refusal = { code: 'TRANSACTION_TOO_LARGE', message: expect.stringContaining('100000 jobs') };
    await expect(Work.performAsync()).rejects.toMatchObject(refusal);
    await expect(app.transactional(() => Work.performAsync())).rejects.toMatchObject(refusal);
  });
  expect(await redis.llen('queue:default')).toBe(100_000);
});

test('close() waits for a transaction that is ending', async ({ app, redis }) => {
  const Work = app.worker({ name: 'Work' });
  const commit = latch();
  const transaction = app.transactional(() => Work.performAsync('kept').then(() => commit));
  const closed = app.close();
  await redis.ping();
  commit.open();
  await closed;
  expect(await firstArgs(redis)).toEqual(['kept']);
  await transaction;
});

test('a transaction that ends after close() says that its jobs were not written', async ({ app, redis }) => {
  const Work = app.worker({ name: 'Work' });
  const transaction = app.transactional(() => Work.performAsync().then(() => app.close()));
  await expect(transaction).rejects.toMatchObject({ code: 'CLOSED' });
  expect(await redis.dbsize()).toBe(0);
});

test('a server started inside a transaction is not part of it', async ({ app }) => {
  const ran = latch();
  const Child = app.worker({ name: 'Child', perform: () => ran.open() });
  const Parent = app.worker({ name: 'Parent', perform: () => Child.performAsync() });
  await Parent.performAsync();
  await expect(app.transactional(() => app.start().then(() => ran))).resolves.toBeUndefined();
});

test('anything but a function is refused', async ({ app }) => {
  await expect(app.transactional(Promise.resolve())).rejects.toThrow('the argument must be a function');
});

test('the PostgreSQL example welcomes the users that were committed, and no other', async ({
  project,
  redis,
}) => {
  const script = [
    join(ROOT, 'node_modules/jiti/lib/jiti-cli.mjs'),
    join(ROOT, 'examples/transactions/main.ts'),
  ];
  const { code, stdout, stderr } = await project.node(script).exited;

  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toMatch(/Rolled back: duplicate key/);
  expect(stdout.match(/Welcomed user \d/g).sort()).toEqual(['Welcomed user 1', 'Welcomed user 3']);
  // A job for the second user would have found no row, and logged nothing.
  expect(await redis.get('stat:processed')).toBe('2');
});
