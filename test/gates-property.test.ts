import fc from 'fast-check';
import { expect } from 'vitest';
import { RetryLater } from 'yardmaster';
import { test } from './support/fixtures.js';
import { gateKeys, range, shortestWindow, tick } from './support/gates.js';

const WINDOW = 10;
const key = fc.nat(2);
const step = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({
      enqueue: fc.array(fc.tuple(key, key, fc.constantFrom('succeed', 'succeed', 'fail', 'pause')), {
        maxLength: 25,
        size: 'max',
      }),
      queue: fc.constantFrom('default', 'golf'),
    }),
  },
  fc.record({
    rule: fc.constantFrom(
      ['hold', {}],
      ['hold', { for: '20ms', releaseRate: '3/5ms' }],
      ['throttle', { concurrency: 1 }],
      ['throttle', { rate: '4/10ms' }],
      ['reroute', { to: 'golf' }],
      ['reroute', { to: 'default' }],
    ),
    args: fc.constantFrom({}, { 1: 0 }, { 2: 1 }),
  }),
  fc.record({ release: fc.nat(), rate: fc.constantFrom(undefined, '5/5ms') }),
  fc.record({ restart: fc.nat(1) }),
);
const story = fc.record({
  limit: fc.integer({ min: 1, max: 3 }),
  rate: fc.integer({ min: 2, max: 8 }),
  steps: fc.array(step, { minLength: 6, maxLength: 16, size: 'max' }),
});

test('whatever operators and jobs do, each job succeeds once, within its limits, and leaves nothing', async ({
  newApp,
  redis,
}) => {
  let stories = 0;
  const holds = fc.asyncProperty(story, async ({ limit, rate, steps }) => {
    const app = newApp({ prefix: `story${stories++}:` });
    const [running, starts, done, tried] = [[0, 0, 0], [[], [], []], [], new Set()];
    let [most, jobs] = [0, 0];
    const Call = app.worker({
      name: 'Call',
      concurrency: { limit, key: (_id, tenant) => tenant },
      rateLimit: { limit: rate, per: `${WINDOW}ms`, key: (_id, _tenant, host) => host },
      deduplicate: { until: 'executed' },
      retryIn: () => '1ms',
      async perform(_job, id, tenant, host, fate) {
        starts[host].push(performance.now());
        most = Math.max(most, ++running[tenant]);
        await tick().then(tick);
        running[tenant]--;
        if (fate === 'succeed' || tried.has(id)) return done.push(id);
        tried.add(id);
        throw fate === 'fail' ? new Error('once') : new RetryLater('3ms', { pauseKey: true });
      },
    });
    const start = () => app.start({ concurrency: 4, shutdownTimeout: '10s' });
    const [servers, rules] = [[await start(), await start()], []];

    for (const { enqueue, queue, rule, args, release, rate, restart } of steps) {
      if (enqueue) await Call.set({ queue }).performBulk(enqueue.map((rest) => [jobs++, ...rest]));
      if (rule) rules.push(await app.admin[rule[0]]({ selector: '*', args, force: true, ...rule[1] }));
      if (release !== undefined && rules.length > 0)
        await app.admin.release(rules[release % rules.length].id, { rate });
      if (restart !== undefined) servers[restart] = await servers[restart].stop().then(start);
    }
    for (const { id } of rules) await app.admin.release(id);

    await expect.poll(() => done.toSorted((a, b) => a - b), { timeout: 10_000 }).toEqual(range(jobs));
    await expect.poll(() => gateKeys(redis), { timeout: 10_000 }).toEqual([]);
    await app.close();
    expect(most).toBeLessThanOrEqual(limit);
    for (const times of starts) expect(shortestWindow(times, rate)).toBeGreaterThanOrEqual(WINDOW);
  });
  await fc.assert(holds, {
    seed: 5,
    numRuns: 15,
    endOnFailure: true,
  });
});
