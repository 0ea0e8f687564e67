import { readFileSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import { test } from '../support/cli.js';
import { expectToControlTraffic } from '../support/deployments.js';

/** The names in the first column of the page's tables. */
const listed = readFileSync('docs/stored-data.md', 'utf8')
  .match(/^\| `[^|]*/gm)
  .flatMap((cell) => cell.match(/(?<=[ |]`)[^`]+/g));

const keyPatterns = listed.map((name) => {
  const pattern = name.replace(/[A-Z]+/g, (part) => (part === 'PROCESS' ? '[^:]+:\\d+:[0-9a-f]{12}' : '.+'));
  return new RegExp(`^app:${pattern}$`);
});

const JOBS = `
  import { Yardmaster } from 'yardmaster';
  export const app = new Yardmaster({ prefix: 'app:', lease: '1s', maxCrashes: 1 });
  const fail = () => { throw new Error('No'); };
  app.worker({ name: 'Quick', perform() {} });
  app.worker({ name: 'Slow', perform: () => new Promise(() => {}) });
  app.worker({ name: 'Fails', retryIn: () => '1ms', perform: fail });
  app.worker({ name: 'Crashes', perform: () => process.kill(process.pid, 'SIGKILL') });`;

test('the manual lists every key and job field that a busy app writes', async ({
  newApp,
  project,
  redis,
}) => {
  // Redis reports each key as it is made, so those that last only a moment are seen too.
  const keys = new Set();
  const listener = redis.duplicate().on('message', (_channel, key) => keys.add(key));
  onTestFinished(() => listener.disconnect());
  await redis.config('SET', 'notify-keyspace-events', 'En');
  await listener.subscribe('__keyevent@0__:new');

  await expectToControlTraffic(newApp({ prefix: 'app:' }));
  project.write({ 'jobs.js': JOBS });
  const app = newApp({ prefix: 'app:' });
  const enqueue = (name, options = {}) => app.worker({ name }).set(options).performAsync();
  await enqueue('Crashes');
  await project.yardmaster(['run', '-r', 'jobs.js']).exited;
  await project.serve(['-r', 'jobs.js']);
  await enqueue('Quick', { delay: '1ms' });
  await enqueue('Slow');
  await app.admin.reroute({ selector: 'worker_name=Fails', to: 'golf' });
  const Fails = app.worker({ name: 'Fails', deduplicate: true });
  await Fails.set({ retry: 1, context: { tenant: 7 } }).performAsync();
  await enqueue('Unknown');

  await expect.poll(() => redis.zcard('app:dead')).toBe(2);
  await expect.poll(() => redis.zcard('app:retry')).toBe(1);
  await expect.poll(() => [...keys].join()).toContain(':work');
  await listener.ping();

  expect([...keys].filter((key) => !keyPatterns.some((pattern) => pattern.test(key)))).toEqual([]);
  const jobs = [...(await redis.inSet('app:dead')), ...(await redis.inSet('app:retry'))];
  expect(jobs.flatMap(Object.keys).filter((field) => !listed.includes(field))).toEqual([]);
});
