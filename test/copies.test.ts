import { cpSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { afterAll, expect } from 'vitest';
import * as ours from 'yardmaster';
import { ROOT, test } from './support/cli.js';
import { appModule, PLACES } from './support/control.js';

const COPY = mkdtempSync(join(tmpdir(), 'yardmaster-copy-'));
for (const name of ['dist', 'package.json']) cpSync(join(ROOT, name), join(COPY, name), { recursive: true });
symlinkSync(join(ROOT, 'node_modules'), join(COPY, 'node_modules'));
afterAll(() => rmSync(COPY, { recursive: true }));

const load = (path) => createRequire(import.meta.url)(join(COPY, 'dist', path));
const theirs = load('index.js');

test.for(PLACES)(
  "another copy's verdicts are obeyed $where",
  async ({ threads }, { app, project, redis }) => {
    const workers = `
    import { Fatal, RetryLater } from '${COPY}/dist/index.js';
    class Gone extends Fatal { name = 'Gone'; }
    const named = (fields) => Object.assign(new Error(), fields);
    const throws = (name, error, retry) => app.worker({ name, retry, perform() { throw error; } });
    throws('Dies', new Gone('No'));
    throws('Waits', new RetryLater('1h'), false);
    throws('WaitsUnbranded', named({ name: 'RetryLater', delay: 3_600_000, pauseKey: false }), false);
    throws('Fails', named({ name: 'Fatal' }));`;
    project.write({ 'jobs.js': appModule(threads, workers) });
    await project.serve(['-r', 'jobs.js']);
    for (const worker of ['Dies', 'Waits', 'WaitsUnbranded', 'Fails'])
      await app.push({ worker, args: [], retry: !worker.startsWith('Waits') });

    const sizes = () => Promise.all(['dead', 'schedule', 'retry'].map((set) => redis.zcard(set)));
    await expect.poll(sizes).toEqual([1, 2, 1]);
    expect(await redis.inSet('dead')).toMatchObject([{ class: 'Dies', error_class: 'Gone' }]);
  },
);

test("instanceof knows another copy's errors, and tells subclasses apart", async ({ app }) => {
  class Gone extends ours.Fatal {}
  class Banned extends ours.Fatal {}
  const bulkError = await app
    .worker({ name: 'Any' })
    .performBulk([[1n]])
    .catch((error) => error);
  const classes = { Gone, Banned, ...theirs };
  const classesOf = (value) => Object.keys(classes).filter((name) => value instanceof classes[name]);

  expect(classesOf(new Gone())).toEqual(['Gone', 'Fatal']);
  expect(classesOf(new ours.Fatal())).toEqual(['Fatal']);
  expect(classesOf(bulkError)).toEqual(['BulkError', 'YardmasterError']);
  expect(classesOf(app)).toEqual(['Yardmaster']);
  expect([null, 'Fatal', { name: 'Fatal' }, new Error()].flatMap(classesOf)).toEqual([]);
});

test("another copy's captureJobs runs this app's jobs", async ({ app }) => {
  const Waits = app.worker({ name: 'Waits', perform: () => Promise.reject(new ours.RetryLater('1h')) });
  const jobs = load('testing/index.js').captureJobs(app);
  await Waits.performAsync();
  expect(await jobs.runNext(Waits)).toMatchObject({ outcome: 'postponed' });
  jobs.restore();
});

test('a server of another copy inherits nothing from the code that starts it', async ({
  app,
  redis,
  redisServer,
}) => {
  const other = new theirs.Yardmaster({ redis: redisServer.url, prefix: 'other:', logger: false });
  const Next = app.worker({ name: 'Next' });
  await other.worker({ name: 'First', perform: () => Next.performAsync() }).performAsync();
  await app.withContext({ tenant: 'acme' }, () => other.start());

  await expect.poll(() => redis.queued('default')).toHaveLength(1);
  await other.close();
  expect((await redis.queued('default'))[0]).not.toHaveProperty('context');
});

test("dates and maps from a test runner's sandbox are understood", async ({ app, redis }) => {
  const Any = app.worker({ name: 'Any', deduplicate: { key: () => runInNewContext('new Set([1])') } });
  await expect(Any.performAsync()).rejects.toThrow(/key returned an instance of Set/);
  await app.worker({ name: 'Later' }).performAt(runInNewContext('new Date(4e12)'));
  expect(await redis.zcard('schedule')).toBe(1);
  const args = runInNewContext("new Map([['0', 'acme']])");
  expect(await app.admin.hold({ selector: '*', args })).toMatchObject({ args: { 0: 'acme' } });
});
