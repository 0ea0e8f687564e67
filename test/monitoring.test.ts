import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { describe, expect, onTestFinished } from 'vitest';
import { monitoring } from 'yardmaster/monitoring';
import { test } from './support/cli.js';
import { fillOnce, rubyJob } from './support/control.js';
import { latch } from './support/fixtures.js';

const JOBS = `
  import { Yardmaster } from 'yardmaster';
  export const app = new Yardmaster({ lease: '2s' });
  app.worker({ name: 'Ping', perform() {} });
  app.worker({ name: 'Block', perform() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 4500); } });`;

class Port {
  constructor(url) {
    this.url = url;
  }

  static async of(child) {
    await child.prints(/Metrics are at/);
    return new Port(/(http:\S+)\/metrics/.exec(child.stdout)[1]);
  }

  static async mount(handler, path = '') {
    const server = createServer(handler).listen(0, '127.0.0.1');
    onTestFinished(() => server.close());
    await once(server, 'listening');
    return new Port(`http://127.0.0.1:${server.address().port}${path}`);
  }

  text = async (path) => (await fetch(`${this.url}/${path}`)).text();
  status = async (path) => (await fetch(`${this.url}/${path}`)).status;

  /** The sum of a metric's series whose labels include `label`, or undefined if there are none. */
  async sum(name, label = '') {
    const lines = (await this.text('metrics')).split('\n').filter((line) => line.includes(label));
    const found = lines.filter((line) => line.split(/[{ ]/)[0] === `yardmaster_${name}`);
    return found.length > 0
      ? found.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0)
      : undefined;
  }
}

describe('in an embedded host', () => {
  test('metrics have labels, attainment and queue waits, and outlast a server', async ({ app, redis }) => {
    const port = await Port.mount(monitoring(app), '/internal/jobs');
    const perform = (_job, n) => n > 0 || Promise.reject(new Error('No'));
    await app
      .worker({ name: 'Reset', urgency: 'high', featureCategory: 'accounts', perform })
      .performBulk([[0], [1]]);
    const late = JSON.stringify({ class: 'Reset', jid: 'a', args: [1], enqueued_at: Date.now() - 45_000 });
    await redis.lpush('queue:alpha', late);
    await redis.multi().sadd('queues', 'a"b\n').lpush('queue:a"b\n', late).exec();
    const server = await app.start();
    await expect.poll(() => port.sum('jobs_processed_total')).toBe(3);
    await server.stop();

    const text = await port.text('metrics');
    const labels = 'worker="Reset",queue="alpha",urgency="high",feature_category="accounts"';
    for (const line of [
      `jobs_processed_total{${labels}} 3`,
      `jobs_failed_total{${labels}} 1`,
      `job_waits_on_target_total{${labels}} 2`,
      `job_runs_on_target_total{${labels}} 3`,
      `job_wait_seconds_bucket{${labels},le="10"} 2`,
      `job_wait_seconds_bucket{${labels},le="60"} 3`,
      `job_run_seconds_count{${labels}} 3`,
      'queue_jobs{queue="alpha",urgency="high"} 0',
      'queue_wait_target_seconds{queue="alpha",urgency="high"} 10',
      'queue_jobs{queue="a\\"b\\n",urgency="low"} 1',
      'set_jobs{set="retrying"} 1',
      'ready 0',
    ])
      expect(text).toContain(`\nyardmaster_${line}\n`);
    expect(await port.sum('queue_wait_seconds')).toBeGreaterThanOrEqual(44.9);

    const alerts =
      readFileSync('examples/monitoring/alerts.yml', 'utf8') + readFileSync('docs/monitoring.md', 'utf8');
    for (const name of alerts.match(/yardmaster_\w+/g)) expect(text).toContain(name);
  });

  test('overdue jobs show in the backlog and the wait, with no server', async ({ app, redis }) => {
    const port = await Port.mount(monitoring(app));
    await redis.zadd('retry', Date.now() / 1000 - 90, rubyJob('Any', 'a', { queue: 'golf' }));
    expect([await port.sum('queue_jobs', 'golf'), await port.sum('queue_estimated')]).toEqual([1, 0]);
    expect(await port.sum('queue_wait_seconds', 'golf')).toBeGreaterThan(89);
  });

  test('deaths are counted with the dead set at its cap, and through eviction', async ({ app, redis }) => {
    const port = await Port.mount(monitoring(app));
    const perform = () => Promise.reject(new Error('No'));
    const Dies = app.worker({ name: 'Dies', retry: 0, perform });
    await app.admin.kill(await Dies.performIn('1h'));
    await Dies.set({ retry: false }).performAsync();
    await Dies.performBulk([[], [], []]);
    await redis.multi().lpush('queue:default', 'no job').zadd('schedule', 1, 'nor this').exec();
    await app.start({ deadMaxJobs: 2 });

    await expect.poll(() => port.sum('deaths_total')).toBe(6);
    await expect.poll(() => port.sum('set_jobs', 'dead')).toBe(2);
    await fillOnce(redis);
    expect(await port.sum('deaths_total')).toBe(6);
  });

  test('a server is ready while it serves, even if full, and not before or once quiet', async ({ app }) => {
    const [started, finish] = [latch(), latch()];
    const handler = monitoring(app);
    const port = await Port.mount((request, response) =>
      handler(request, response, () => response.end('host')),
    );
    const checks = () => Promise.all(['live', 'ready'].map(port.status));
    expect(await checks()).toEqual([200, 503]);

    await app
      .worker({ name: 'Slow', perform: () => Promise.all([started.open(), finish]) })
      .performBulk([[], []]);
    const server = await app.start({ concurrency: 1 });
    await started;
    await expect.poll(checks).toEqual([200, 200]);
    expect([await port.sum('busy_slots'), await port.text('other')]).toEqual([1, 'host']);

    await server.quiet();
    expect(await checks()).toEqual([200, 503]);
    expect(await port.text('ready')).toContain('quiet');
    finish.open();
  });

  test('a server that Redis answers, but that cannot fetch, is unready and in the end not live', async ({
    newApp,
    redis,
  }) => {
    const app = newApp({ lease: '1s' });
    const port = await Port.mount(monitoring(app));
    await app.start();
    // A turn needs this command, and a heartbeat does not.
    await redis.acl('SETUSER', 'default', '-hmget');
    await expect.poll(() => port.text('ready')).toContain('Capsule default has been unable to fetch');
    await expect.poll(() => port.status('live'), { timeout: 25_000 }).toBe(503);
    await redis.acl('SETUSER', 'default', '+hmget');
    await expect.poll(() => Promise.all(['live', 'ready'].map(port.status))).toEqual([200, 200]);
  });
});

describe('--metrics-port', () => {
  test('is not ready while Redis is away, stays live, and comes back by itself', async ({
    project,
    redisServer,
  }) => {
    project.write({ 'jobs.js': JOBS });
    const port = await Port.of(await project.serve(['-r', 'jobs.js', '--metrics-port', '0']));
    expect(port.url).toContain('//127.0.0.1:');
    await expect.poll(() => port.status('ready')).toBe(200);
    expect(await port.status('elsewhere')).toBe(404);

    await redisServer.stop();
    await expect.poll(() => port.status('ready')).toBe(503);
    const during = await port.text('metrics');
    expect(during).toContain('yardmaster_redis_up 0');
    expect(during).not.toContain('yardmaster_queue_jobs');
    expect(await port.status('live')).toBe(200);

    await redisServer.start();
    await expect.poll(() => port.status('ready')).toBe(200);
    expect(await port.sum('redis_up')).toBe(1);
  });

  test.for(['run', 'cluster'])(
    'that is taken stops %s before any job',
    async (command, { app, project, redis, redisServer }) => {
      project.write({ 'jobs.js': JOBS });
      await app.push({ worker: 'Ping', args: [] });
      const args = [command, '-r', 'jobs.js', '--metrics-port'];
      const { code, stderr } = await project.yardmaster([...args, String(redisServer.port)]).exited;
      expect([code, stderr]).toEqual([
        1,
        expect.stringMatching(/^yardmaster: Cannot serve .*EADDRINUSE.*\n$/),
      ]);
      expect(await redis.llen('queue:default')).toBe(1);
      expect(await project.yardmaster([...args, '70000']).exited).toMatchObject({ code: 2 });
    },
  );

  test("of a cluster adds up its children, through one's stall and replacement", async ({ app, project }) => {
    project.write({ 'jobs.js': JOBS });
    const cluster = project.yardmaster('cluster -r jobs.js -c 3 -t 0 --metrics-port 0 alpha beta'.split(' '));
    const port = await Port.of(cluster);
    const ping = (queue) => app.push({ worker: 'Ping', args: [], queue });
    await Promise.all(['alpha', 'beta'].map(ping));
    await expect.poll(() => port.status('ready')).toBe(200);
    await expect.poll(() => port.sum('jobs_processed_total')).toBe(2);
    expect([await port.sum('slots'), await port.sum('redis_up')]).toEqual([6, 1]);

    await app.push({ worker: 'Block', args: [], queue: 'alpha' });
    await expect.poll(() => port.text('ready')).toContain('blocked');
    expect(await port.status('live')).toBe(200);
    await expect.poll(() => port.status('ready')).toBe(200);

    const { pid } = (await app.admin.processes()).find(({ queues }) => queues.includes('beta'));
    process.kill(pid, 'SIGKILL');
    await cluster.prints(/Starting another/);
    await ping('beta');
    await expect.poll(() => port.sum('jobs_processed_total', 'worker="Ping"')).toBe(3);
    expect([await port.status('ready'), await port.sum('slots')]).toEqual([200, 6]);
    await cluster.kill('SIGTERM');
  });
});
