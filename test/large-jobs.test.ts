import { expect } from 'vitest';
import { range, test } from './faults/fleet.js';

const LARGE = 'x'.repeat(2 * 1024 * 1024);
const largeIn = (value) => [value].flat(Infinity).filter((part) => part?.length > LARGE.length).length;

test('a search meets large jobs a few at a time, deep in a long queue too', async ({
  app,
  newApp,
  proxy,
}) => {
  const [Small, Large] = [app.worker({ name: 'Small' }), app.worker({ name: 'Large' })];
  const small = range(30_500).map((id) => [id]);
  await Small.performBulk(small);
  await Large.performBulk(range(16).map(() => [LARGE]));
  await Small.performBulk(small);
  const counts = [];
  proxy.on('reply', ({ reply }) => counts.push(largeIn(reply)));

  const { count } = await newApp({ redis: proxy.url }).admin.deleteAll({ worker: 'Large', dryRun: true });

  expect(count).toBe(16);
  expect(Math.max(...counts)).toBeLessThanOrEqual(2);
});

test('an action takes large jobs one at a time', async ({ app, newApp, proxy }) => {
  const Later = app.worker({ name: 'Later' }).set({ at: new Date('2100-01-01') });
  await Later.performBulk(range(9).map((id) => [id]));
  await Later.set({ at: new Date('2100-01-02') }).performBulk(range(4).map(() => [LARGE]));
  const counts = [];
  proxy.on('request', ({ args }) => counts.push(largeIn(args)));

  expect(await newApp({ redis: proxy.url }).admin.killAll({ all: true })).toMatchObject({ count: 13 });
  expect(Math.max(...counts)).toBe(1);
});
