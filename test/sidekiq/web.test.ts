import { expect } from 'vitest';
import { test } from '../support/sidekiq.js';

const JOBS = `
  import { Fatal, RetryLater, Yardmaster } from 'yardmaster';
  export const app = new Yardmaster({ lease: '1s', maxCrashes: 1, shutdownTimeout: '50ms', tag: 'shop', labels: ['blue'] });
  const define = (name, perform, options) => app.worker({ name, perform, ...options });
  const fail = () => [0].map(() => { throw Object.assign(new Error('<i>No</i>'), { name: '<i>Odd</i>' }); });
  define('Slow', () => new Promise(() => {}));
  define('Fails', fail, { retryIn: () => '1h' });
  define('FailsTwice', fail, { retryIn: (attempt) => (attempt === 1 ? '1ms' : '1h') });
  define('GivesUp', () => { throw new Fatal('No'); });
  define('Waits', () => { throw new RetryLater('1h'); });
  define('Crashes', () => process.kill(process.pid, 'SIGKILL'));`;

test("Sidekiq's API and every page of its Web UI show our processes and jobs", async ({
  app,
  project,
  redis,
  ruby,
}) => {
  project.write({ 'jobs.js': JOBS });
  const jids = { Crashes: await app.push({ worker: 'Crashes', args: [] }) };
  await project.yardmaster(['run', '-r', 'jobs.js']).exited;
  const server = await project.serve(['-r', 'jobs.js', '-c', '5']);
  for (const worker of ['Slow', 'Fails', 'FailsTwice', 'GivesUp', 'Waits', 'Unknown'])
    jids[worker] = await app.push({ worker, args: ['<i>text</i>'] });
  jids.Dies = await app.push({ worker: 'Fails', args: [], retry: 0 });
  jids.large = await app.push({ worker: 'Slow', args: ['x'.repeat(20_000)] });
  jids.later = await app.push({ worker: 'Slow', args: [], delay: '1h' });
  jids.queued = await app.push({ worker: 'Slow', args: [], queue: 'unserved' });
  await redis.lpush('queue:default', 'not JSON');
  await expect.poll(() => redis.zcard('dead')).toBe(4);
  await expect.poll(() => redis.get('stat:failed')).toBe('5');
  const [identity] = await redis
    .smembers('processes')
    .then((all) => all.filter((id) => id.includes(`:${server.process.pid}:`)));
  await expect.poll(() => redis.hget(identity, 'busy')).toBe('2');
  // Quiet, so that the job of the unknown worker stays where it is.
  server.process.kill('SIGTSTP');
  await expect
    .poll(() => Promise.all([redis.hget(identity, 'quiet'), redis.scard('processes')]))
    .toEqual(['true', 1]);

  const { pages, stats, processes, running, latency, backtrace } = await ruby.run(`{
    pages: all_pages,
    stats: Sidekiq::Stats.new.then { |s| [s.processed, s.failed, s.enqueued, s.scheduled_size, s.retry_size, s.dead_size, s.workers_size] },
    processes: Sidekiq::ProcessSet.new.map { |p| [p.identity, p.tag, p.labels, p["concurrency"], p.queues.size] },
    running: Sidekiq::Workers.new.map { |_process, _thread, work| work["payload"]["jid"] },
    latency: Sidekiq::Queue.new("unserved").latency,
    backtrace: Sidekiq::RetrySet.new.find_job("${jids.Fails}").error_backtrace,
  }`);

  expect(stats).toEqual([6, 5, 1, 2, 3, 4, 2]);
  expect(processes).toEqual([[identity, 'shop', ['blue'], 5, 22]]);
  expect(running.sort()).toEqual([jids.Slow, jids.large].sort());
  expect(latency).toSatisfy((seconds) => seconds > 0 && seconds < 600);
  expect(backtrace[0]).toContain('jobs.js');
  const places = {
    '/busy': ['Slow', 'large'],
    '/queues/unserved': ['queued'],
    '/scheduled/': ['Waits', 'later'],
    '/retries/': ['Fails', 'FailsTwice', 'Unknown'],
    '/morgue/': ['Dies', 'GivesUp', 'Crashes'],
  };
  for (const [place, names] of Object.entries(places)) {
    const html = Object.entries(pages)
      .flatMap(([path, html]) => (path.startsWith(place) ? html : []))
      .join('');
    expect(
      names.filter((name) => !html.includes(jids[name])),
      place,
    ).toEqual([]);
  }
  expect(Object.keys(pages).filter((path) => /<i>(No|Odd|text)|<anonymous>/.test(pages[path]))).toEqual([]);
});

test('its Quiet and Stop buttons work on our processes', async ({ app, project, redis, ruby }) => {
  project.write({ 'jobs.js': JOBS });
  const jid = await app.push({ worker: 'Slow', args: [] });
  const server = await project.serve(['-r', 'jobs.js']);
  const [identity] = await redis.smembers('processes');

  await ruby.run(`press("quiet", "/busy", "identity" => "${identity}")`);
  await expect.poll(() => redis.hmget(identity, 'quiet', 'busy')).toEqual(['true', '1']);
  await ruby.run(`press("stop", "/busy", "identity" => "${identity}")`);

  expect(await server.exited).toMatchObject({ code: 0 });
  expect(await redis.queued('default')).toMatchObject([{ jid }]);
  expect(await redis.smembers('processes')).toEqual([]);
});

test('its Retry buttons run our failed and dead jobs again', async ({ app, redis, ruby }) => {
  let isFixed = false;
  const done = [];
  const perform = (job) => (isFixed ? done.push(job.jid) : job.missing());
  const Failing = app.worker({ name: 'Failing', retryIn: () => '1h', perform });
  const jids = [await Failing.performAsync(), await Failing.set({ retry: 0 }).performAsync()];
  await app.start();
  await expect.poll(() => Promise.all([redis.zcard('retry'), redis.zcard('dead')])).toEqual([1, 1]);

  isFixed = true;
  await ruby.run('all_pages.keys.grep(%r{^/(retries|morgue)/}).each { |path| press("retry", path) }');

  await expect.poll(() => done.toSorted()).toEqual(jids.sort());
  expect(await redis.exists('retry', 'dead')).toBe(0);
});
