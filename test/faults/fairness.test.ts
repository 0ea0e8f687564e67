import { latch } from '../support/fixtures.js';
import { range, test } from './fleet.js';

test('a capsule keeps capacity for a quick queue while slow jobs flood another', async ({ app, expect }) => {
  const flood = latch();
  const done = [];
  const Slow = app.worker({ name: 'Slow', perform: () => flood });
  const Quick = app.worker({ name: 'Quick', urgency: 'high', perform: (_job, id) => done.push(id) });
  await Slow.performBulk(range(1000).map(() => []));
  await app.start({ concurrency: 5, capsules: { urgent: { queues: ['alpha'], concurrency: 1 } } });

  for (const id of range(5)) {
    await Quick.performAsync(id);
    await expect.poll(() => done).toContain(id);
  }
  flood.open();
});

for (const concurrency of [1, 20]) {
  test(`the lighter of two flooded queues gets about its share at concurrency ${concurrency}`, async ({
    app,
    expect,
  }) => {
    const order = [];
    for (const queue of ['heavy', 'light']) {
      const worker = app.worker({ name: queue, queue, perform: () => order.push(queue) });
      await worker.performBulk(range(10_000).map(() => []));
    }

    await app.start({ concurrency, queues: ['heavy,3', 'light,1'] });

    await expect.poll(() => order.length).toBeGreaterThan(10_000);
    const share = order.slice(0, 10_000).filter((queue) => queue === 'light').length / 10_000;
    expect(share).toBeGreaterThan(0.15);
    expect(share).toBeLessThan(0.35);
  });
}
