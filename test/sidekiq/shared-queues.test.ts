import { expect } from 'vitest';
import { test } from '../support/sidekiq.js';

async function addProcess(redis, identity, info, { silentFor = 0, quiet = false } = {}) {
  await redis.sadd('processes', identity);
  await redis.hset(identity, { info: JSON.stringify(info), beat: Date.now() / 1000 - silentFor, quiet });
}

test('a server given no queues will not start beside Sidekiq, and its advice works', async ({
  app,
  project,
  redis,
  ruby,
}) => {
  const sidekiq = await ruby.serve(redis, 'mailers', 'critical');
  project.write({
    'jobs.js': "import { Yardmaster } from 'yardmaster'; export const app = new Yardmaster();",
  });

  const { code, stderr } = await project.yardmaster(['run', '-r', 'jobs.js']).exited;

  expect(code).toBe(1);
  expect(stderr).toMatch(
    new RegExp(`^yardmaster: Sidekiq .*:${sidekiq.pid}:.* is serving mailers, which .*\n$`),
  );
  await project.serve(['-r', 'jobs.js', ...stderr.match(/-q \w+/g).flatMap((flag) => flag.split(' '))]);
  await expect(app.start()).rejects.toMatchObject({ code: 'QUEUE_CONFLICT' });
});

test.for([
  ['7.3', { version: '7.3.10', queues: ['default'], weights: [{ default: 0 }] }],
  ['8', { version: '8.1.7', capsules: { low: { concurrency: 1, mode: 'strict', weights: { default: 0 } } } }],
])(
  'Sidekiq %s is noticed among many processes, unless the queues are named',
  async ([, info], { app, redis }) => {
    const ours = { version: 'yardmaster-0.1.0', queues: ['default'] };
    await Promise.all(Array.from({ length: 1000 }, (_, pid) => addProcess(redis, `node:${pid}:0`, ours)));
    await addProcess(redis, 'ruby:1:0', info);

    await expect(app.start()).rejects.toThrow('Sidekiq ("ruby:1:0") is serving default,');
    await app.start({ queues: ['default'] });
  },
);

test("a pinned worker's queue counts, and that of a worker which runs in Ruby does not", async ({
  app,
  redis,
}) => {
  await addProcess(redis, 'ruby:1:0', { queues: ['legacy'] });
  app.worker({ name: 'InRuby', queue: 'legacy' });
  await app.start();
  app.worker({ name: 'Here', queue: 'legacy', perform() {} });
  await expect(app.start()).rejects.toThrow('is serving legacy,');
});

test('Ruby processes that are dead, quiet or unreadable are no obstacle, and nor are ours', async ({
  app,
  newApp,
  redis,
}) => {
  await newApp().start();
  await redis.sadd('processes', 'expired:1:0', 'not-a-hash');
  await redis.set('not-a-hash', '1');
  await addProcess(redis, 'killed:1:0', { queues: ['default'] }, { silentFor: 30 });
  await addProcess(redis, 'quiet:1:0', { queues: ['default'] }, { quiet: true });
  await addProcess(redis, 'odd:1:0', { queues: 'default' });

  await expect(app.start()).resolves.toBeDefined();
});
