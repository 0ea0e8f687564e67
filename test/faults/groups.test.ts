// Jobs that are all or none, and too many for one call.
import { fillOnce } from '../support/control.js';
import { latch } from '../support/fixtures.js';
import { leftovers } from '../support/leftovers.js';
import { range, test } from './fleet.js';

const IDS = range(2500);
const idsIn = async (redis) => (await redis.queued('default')).map(({ args }) => args[0]);
const didRun = ({ reply }) => !reply?.message?.startsWith('NOSCRIPT');

/** Resolves at the reply to that step for slice `number`, having called `act` with the call. */
const atStep = (proxy, step, number, act) =>
  proxy.next(
    'reply',
    (call) => call.name === step && didRun(call) && call.args[step === 'stage' ? 2 : 1] === String(number),
    act,
  );

/** To Redis, the app has died. Its lease is ended too, to spare the wait. */
async function die(app, proxy, redis, step, number) {
  await atStep(proxy, step, number, () => proxy.partition());
  app.runtime.connection.close();
  for (const id of await redis.zrange('yardmaster:staged', 0, -1))
    await redis.zadd('yardmaster:staged', 0, id);
}

const idleServer = (app) => app.start({ queues: ['other'], lease: '1s' });

test('no call carries more than a slice, and the order is kept', async ({ newApp, proxy, redis, expect }) => {
  const app = newApp({ redis: proxy.url });
  const Mail = app.worker({ name: 'Mail' });
  const sizes = [];
  proxy.on('request', ({ args }) => sizes.push(args.join().length));

  await Promise.all([
    Mail.performAsync(0),
    app.enqueue(range(5000, 1).map((id) => Mail.job(id))),
    Mail.performAsync(5001),
    app.enqueue(range(8, 5002).map((id) => Mail.job(id, 'x'.repeat(600_000)))),
    Mail.performAsync(5010),
  ]);

  expect(await idsIn(redis)).toEqual(range(5011));
  expect(Math.max(...sizes)).toBeLessThan(1_300_000);
  expect(await leftovers(redis)).toEqual(['queue:default']);
});

test.for([
  { step: 'stage', number: 1, expected: [], written: 'no' },
  { step: 'stage', number: 2, expected: [], written: 'no' },
  { step: 'stage', number: 3, expected: IDS, written: 'maybe' },
  { step: 'apply', number: 1, expected: IDS, written: 'maybe' },
  { step: 'apply', number: 3, expected: IDS, written: 'maybe' },
])(
  'a server makes it all or none if the client dies at $step $number',
  async ({ step, number, expected, written }, { newApp, proxy, redis, expect }) => {
    const app = newApp({ redis: proxy.url });
    const Mail = app.worker({ name: 'Mail' });
    const failure = app.enqueue(IDS.map((id) => Mail.job(id))).catch((error) => error);
    await die(app, proxy, redis, step, number);
    await fillOnce(redis);

    const servers = await Promise.all([idleServer(newApp()), idleServer(newApp())]);
    await expect.poll(() => redis.exists('yardmaster:staged')).toBe(0);

    await Promise.all(servers.map((server) => server.stop()));
    expect(await failure).toMatchObject({ written });
    expect(await idsIn(redis)).toEqual(expected);
    expect(await leftovers(redis)).toEqual(expected.length > 0 ? ['queue:default'] : []);
  },
);

test.for(['request', 'reply'])(
  'each job is added once, and each duplicate reported, when every %s is lost once',
  async (event, { newApp, proxy, redis, expect }) => {
    const app = newApp({ redis: proxy.url });
    const Unique = app.worker({ name: 'Unique', deduplicate: true });
    const [seen, stragglers] = [new Set(), []];
    proxy.on(event, (call) => {
      const key = `${call.name} ${call.args}`;
      if (!['stage', 'apply'].includes(call.name) || !didRun(call) || seen.has(key)) return;
      seen.add(key);
      if (event === 'request') stragglers.push(call.wire.delay());
      else call.wire.cut();
    });

    const enqueued = await app.enqueue(range(1000).map((id) => Unique.job(id % 400)));
    for (const deliver of stragglers) await deliver();

    const queued = await redis.queued('default');
    expect(queued.map(({ args }) => args[0])).toEqual(range(400));
    expect(enqueued).toEqual(range(1000).map((id) => ({ jid: queued[id % 400].jid, duplicate: id >= 400 })));
    expect(await redis.exists('yardmaster:staged')).toBe(0);
  },
);

test.for([
  { step: 'stage', number: 2 },
  { step: 'apply', number: 1 },
])(
  'a client that was only slow at $step $number loses nothing by a server taking over',
  async ({ step, number }, { newApp, proxy, redis, expect }) => {
    await idleServer(newApp());
    const app = newApp({ redis: proxy.url });
    const Unique = app.worker({ name: 'Unique', deduplicate: true });
    const enqueued = app.enqueue(range(1000).map((id) => Unique.job(id % 400)));
    await atStep(proxy, step, number, () => proxy.partition());
    await redis.zadd('yardmaster:staged', 0, ...(await redis.zrange('yardmaster:staged', 0, 0)));
    await expect.poll(() => redis.exists('yardmaster:staged')).toBe(0);
    proxy.restore();

    expect((await enqueued).map(({ duplicate }) => duplicate)).toEqual(range(1000).map((id) => id >= 400));
    expect(await idsIn(redis)).toEqual(range(400));
  },
);

test.for([
  { number: 2, expected: [], outcome: 'no' },
  { number: 3, expected: IDS, outcome: 'added' },
])(
  'it is all or none, and says which, if Redis fills as slice $number is staged',
  async ({ number, expected, outcome }, { newApp, proxy, redis, expect }) => {
    const app = newApp({ redis: proxy.url });
    const Mail = app.worker({ name: 'Mail' });
    const enqueued = app.enqueue(IDS.map((id) => Mail.job(id))).then(
      () => 'added',
      ({ written }) => written,
    );
    await atStep(proxy, 'stage', number, () => proxy.partition());
    await redis.config('SET', 'maxmemory', '1');
    proxy.restore();

    expect(await enqueued).toBe(outcome);
    await redis.config('SET', 'maxmemory', '0');
    expect(await idsIn(redis)).toEqual(expected);
    expect(await leftovers(redis)).toEqual(expected.length > 0 ? ['queue:default'] : []);
  },
);

test('a queue that breaks after the commit is reported, and filled once it is mended', async ({
  newApp,
  proxy,
  redis,
  logs,
  expect,
}) => {
  const app = newApp({ redis: proxy.url });
  const Mail = app.worker({ name: 'Mail' });
  const enqueued = app.enqueue(IDS.map((id) => Mail.job(id)));
  await atStep(proxy, 'stage', 3, () => proxy.partition());
  await redis.set('queue:default', 'broken');
  proxy.restore();
  await expect(enqueued).rejects.toMatchObject({ written: 'maybe' });

  await idleServer(newApp());
  await expect.poll(() => JSON.stringify(logs)).toMatch(/WRONGTYPE/);
  await redis.del('queue:default');

  await expect.poll(() => redis.exists('yardmaster:staged')).toBe(0);
  expect(await idsIn(redis)).toEqual(IDS);
});

test('a batch waits for the members that a job was adding when it lost Redis', async ({
  newApp,
  proxy,
  redis,
  expect,
}) => {
  const [app, adder, callback] = [newApp(), newApp({ redis: proxy.url }), latch()];
  app.worker({ name: 'Part', perform() {} });
  const Done = app.worker({ name: 'Done', perform: (job) => callback.open({ ...job.batch }) });
  const Split = app.worker({
    name: 'Split',
    async perform({ batch }) {
      const Part = adder.worker({ name: 'Part' });
      const jobs = range(1200).map(() => Part.job());
      adder.transactional(() => adder.batches.add(batch.id, jobs)).catch(() => {});
      await atStep(proxy, 'stage', 3, () => proxy.partition());
      adder.runtime.connection.close();
    },
  });

  await app.batch({ jobs: [Split.job()], onSuccess: Done.job() });
  await app.start({ lease: '1s' });

  expect(await callback).toMatchObject({ total: 1201, succeeded: 1201, pending: 0 });
  expect(await redis.exists('yardmaster:staged')).toBe(0);
});

test.for([
  { step: 'stage', number: 2, overdue: {} },
  { step: 'stage', number: 3, overdue: { default: 2000, golf: 400 } },
  { step: 'apply', number: 1, overdue: { default: 1000, golf: 400 } },
])(
  'with no server, the jobs that a client left at $step $number count as waiting if they will run',
  async ({ step, number, overdue }, { newApp, proxy, redis, expect }) => {
    const app = newApp({ redis: proxy.url });
    const [Mail, Export] = [app.worker({ name: 'Mail' }), app.worker({ name: 'Export', queue: 'golf' })];
    const Later = Export.set({ at: new Date('2100-01-01') });
    app.enqueue(IDS.map((id) => (id < 2000 ? Mail : id < 2400 ? Export : Later).job(id))).catch(() => {});
    await die(app, proxy, redis, step, number);

    const { queues } = await newApp().admin.stats();
    const waiting = queues.filter((queue) => queue.overdue !== 0 && !queue.isEstimate);
    expect(Object.fromEntries(waiting.map((queue) => [queue.name, queue.overdue]))).toEqual(overdue);
    for (const { oldestWait } of waiting) expect(oldestWait).toBeGreaterThan(0);
  },
);
