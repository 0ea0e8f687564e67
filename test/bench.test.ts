import { expect, test } from 'vitest';
import { median, percentile, spread } from '../bench/harness/statistics.js';
import { atMost, betterThan, timesBestPeer, timesBetter, under } from '../bench/harness/targets.js';

test('the benchmark summarizes samples in numeric order', () => {
  expect(median([100, 9, 20])).toBe(20);
  expect(median([100, 9, 20, 30])).toBe(25);
  expect(spread([90, 100, 130])).toBeCloseTo(0.3);
  expect(spread([0, 0])).toBe(0);

  const countdown = Array.from({ length: 200 }, (_, index) => 200 - index);
  expect([50, 99, 100].map((percent) => percentile(countdown, percent))).toEqual([100, 198, 200]);
});

test('a target is judged in the direction that is better for its figure', () => {
  const rate = { better: 'higher', medians: { yardmaster: 100, bullmq: 20, 'bee-queue': 60 } };
  const cost = { better: 'lower', medians: { yardmaster: 4, bullmq: 20, 'bee-queue': 4 } };

  for (const row of [rate, cost]) {
    expect(timesBetter(5, 'bullmq').isMet(row)).toBe(true);
    expect(timesBetter(5.1, 'bullmq').isMet(row)).toBe(false);
    expect(timesBestPeer(2).isMet(row)).toBe(false);
  }
  expect(timesBestPeer(1.5).isMet(rate)).toBe(true);
  expect(betterThan('bee-queue').isMet(cost)).toBe(false);
  expect(atMost(4).isMet(cost)).toBe(true);
  expect(under(4).isMet(cost)).toBe(false);
});

test('a target is neither met nor missed when a library that it needs was not run', () => {
  const withoutBeeQueue = { better: 'higher', medians: { yardmaster: 100, bullmq: 1 } };
  expect(timesBestPeer(2).isMet(withoutBeeQueue)).toBeUndefined();
  expect(under(50).isMet({ better: 'lower', medians: { bullmq: 1 } })).toBeUndefined();
});
