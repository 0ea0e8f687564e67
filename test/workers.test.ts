import { expect } from 'vitest';
import { test } from './support/fixtures.js';

test('each kind of worker gets its queue at definition', ({ newApp }) => {
  const app = newApp({ queueRouting: { alpha: 'urgency=high', beta: 'tags=network' } });
  const queueOf = (options) => app.worker(options).queue;

  expect(queueOf({ name: 'A', urgency: 'high', tags: ['network'] })).toBe('alpha');
  expect(queueOf({ name: 'B', tags: ['network'] })).toBe('beta');
  expect(queueOf({ name: 'C' })).toBe('default');
  expect(queueOf({ name: 'D', urgency: 'high', mailer: true })).toBe('mailers');
  expect(queueOf({ name: 'E', urgency: 'high', queue: 'legacy' })).toBe('legacy');
});

test.for([
  [{}, /needs a name/],
  [{ name: '<b>' }, /letters, digits/],
  [{ name: 'A', urgncy: 'high' }, /Worker A: urgncy is not an option. Did you mean "urgency"/],
  [{ name: 'A', urgency: 'hihg' }, /Did you mean "high"/],
  [{ name: 'A', tags: 'network' }, /tags must be a list/],
  [{ name: 'A', retry: -1 }, /a number of retries, or false/],
  [{ name: 'A', mailer: true, queue: 'golf' }, /both mailer and queue/],
  [{ name: 'A', args: [] }, /Standard Schema/],
  [{ name: 'A', perform: 'later' }, /perform must be a function/],
])('the definition %j is refused', ([options, message], { app }) => {
  expect(() => app.worker(options)).toThrow(message);
});

test('a name or alias can be taken only once', ({ app }) => {
  app.worker({ name: 'A', aliases: ['Old'] });
  expect(() => app.worker({ name: 'A' })).toThrow(/A is defined twice.*hotReload/);
  expect(() => app.worker({ name: 'Old' })).toThrow(/already an alias of A/);
  expect(() => app.worker({ name: 'B', aliases: ['A'] })).toThrow(/defined twice/);
  expect(app.worker({ name: 'B' }).name).toBe('B');
});

test('a job stored under a former name reaches the renamed worker', async ({ app, newApp }) => {
  const ran = [];
  const jid = await newApp().worker({ name: 'Old' }).performAsync();
  app.worker({ name: 'New', aliases: ['Old'], perform: (job) => ran.push({ ...job }) });
  await app.start();
  await expect.poll(() => ran).toEqual([{ jid, worker: 'New', queue: 'default', attempt: 1 }]);
});

test('under hotReload the newer definition runs, on the server that is already there', async ({ newApp }) => {
  const app = newApp({ hotReload: true });
  const ran = [];
  const Old = app.worker({ name: 'A', perform: () => ran.push('old') });
  const server = await app.start();
  app.worker({ name: 'A', perform: () => ran.push('new') });

  expect(await app.start()).toBe(server);
  await Old.performAsync();
  await expect.poll(() => ran).toEqual(['new']);
});

test('a worker defined after the start is served on its own queue', async ({ app }) => {
  const ran = [];
  await app.start();
  await app.worker({ name: 'Late', queue: 'late', perform: (job) => ran.push(job.queue) }).performAsync();
  await expect.poll(() => ran).toEqual(['late']);
});
