import { expect } from 'vitest';
import { hastenRetry, test } from '../support/sidekiq.js';

test('Ruby enqueues, now and later, and TypeScript performs', async ({ app, ruby }) => {
  const runs = new Map();
  app.worker({ name: 'MovedJob', perform: (job, ...args) => void runs.set(job.jid, args) });
  await app.start({ queues: ['beta'] });

  const [now, later] = await ruby.run(`[
    MovedJob.perform_async(2**64, 1.5, "é😀", nil, { "__proto__" => [] }),
    MovedJob.perform_in(0.2, "later"),
  ]`);

  await expect.poll(() => runs.size).toBe(2);
  expect(runs.get(now)).toEqual([2n ** 64n, 1.5, 'é😀', null, JSON.parse('{ "__proto__": [] }')]);
  expect(runs.get(later)).toEqual(['later']);
});

test("TypeScript enqueues, now and later, and Ruby's scheduler and server do the rest", async ({
  app,
  ruby,
  redis,
}) => {
  const Echo = app.worker({ name: 'EchoJob', queue: 'ruby' });
  await Echo.performAsync(1, 'é😀', { list: [], none: null });
  await Echo.performIn('1ms', 'later');

  await Promise.all([ruby.serve(redis, 'ruby'), ruby.run('move_due_jobs')]);

  await expect
    .poll(async () => (await redis.lrange('echoes', 0, -1)).sort())
    .toEqual(['["later"]', '[1, "é😀", {"list"=>[], "none"=>nil}]']);
});

test("a failure in TypeScript is retried by Ruby's scheduler", async ({ app, ruby, redis }) => {
  const attempts = [];
  const perform = (job, id) => {
    attempts.push([job.attempt, id]);
    if (job.attempt === 1) throw new RangeError(`Half an emoji: ${'😀'[1]}`);
  };
  app.worker({ name: 'MovedJob', perform });
  await ruby.run('MovedJob.set(tenant: { "id" => 7 }).perform_async(2**64)');
  const server = await app.start({ queues: ['beta'] });
  await expect.poll(() => attempts).toHaveLength(1);
  await server.stop();

  await hastenRetry(redis);
  await ruby.run('move_due_jobs');
  expect(await redis.queued('beta')).toMatchObject([
    { retry_count: 0, error_class: 'RangeError', tenant: { id: 7 } },
  ]);

  await app.start({ queues: ['beta'] });
  await expect
    .poll(() => attempts)
    .toEqual([
      [1, 2n ** 64n],
      [2, 2n ** 64n],
    ]);
});

test('a failure in Ruby is retried by our scheduler, as often as the job says', async ({
  app,
  ruby,
  redis,
}) => {
  const Failing = app.worker({ name: 'FailingJob', queue: 'ruby', retry: 1 });
  const jid = await Failing.set({ context: { tenant: 7 } }).performAsync();
  await Promise.all([ruby.serve(redis, 'ruby'), app.start({ queues: ['beta'] })]);

  await hastenRetry(redis);

  await expect
    .poll(() => redis.inSet('dead'))
    .toMatchObject([{ jid, retry_count: 1, error_class: 'ArgumentError', context: { tenant: 7 } }]);
});

test('retry, retry_queue, dead and backtrace have the same effect on both sides', async ({
  app,
  ruby,
  redis,
}) => {
  const options = [
    { retry: true },
    { retry: false },
    { retry: 0 },
    { retry: 0, dead: false },
    { retry: 3, retry_count: 1, failed_at: 1e9 + 0.5 },
    { retry: 3, retry_count: 2, failed_at: 1e9 + 0.5 },
    { retry: true, retry_count: 23, failed_at: 1e9 + 0.5 },
    { retry: true, retry_count: 24, failed_at: 1e9 + 0.5 },
    { retry: true, retry_queue: 'slow' },
    { retry: 0, retry_queue: 'slow' },
    { retry: true, backtrace: 1 },
    { retry: true, backtrace: false },
  ];
  for (const queue of ['ruby', 'beta']) {
    const jobs = options.map((fields, index) => ({
      class: 'FailingJob',
      queue,
      jid: `${queue}${index}`,
      args: [],
      ...fields,
    }));
    await redis.lpush(`queue:${queue}`, ...jobs.map((job) => JSON.stringify(job)));
  }
  app.worker({ name: 'FailingJob', perform: (job) => job.missing() });
  await Promise.all([ruby.serve(redis, 'ruby'), app.start({ queues: ['beta'] })]);
  await expect.poll(() => redis.get('stat:failed')).toBe(String(2 * options.length));

  const [inRuby, here] = await ruby.run(`
    %w[ruby beta].map do |side|
      [Sidekiq::RetrySet.new, Sidekiq::DeadSet.new].map do |set|
        set.select { |job| job.jid.start_with?(side) }.to_h do |job|
          facts = [job.queue.sub(side, "own"), job["retry_count"], job.error_backtrace&.size, job.item.keys.sort]
          [job.jid.delete_prefix(side), facts]
        end
      end
    end`);
  expect(here).toEqual(inRuby);
  expect(here.map((set) => Object.keys(set).length)).toEqual([6, 4]);
});
