import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { test as base, ROOT } from './cli.js';

const APP = join(ROOT, 'test/sidekiq/app.rb');
const WEB = join(ROOT, 'test/sidekiq/web.rb');

const isInstalled = spawnSync('ruby', ['-e', 'gem "sidekiq", "~> 6.4"']).status === 0;
const MISSING = 'Sidekiq 6.4 is not installed. On Debian 12: apt-get install ruby-sidekiq';
if (!isInstalled && !process.env.CI) console.warn(`Skipping the tests that need Ruby. ${MISSING}`);

/** Real Sidekiq on the test's Redis, with the application in test/sidekiq/app.rb. */
class Ruby {
  servers = [];

  constructor(redisUrl) {
    this.env = { ...process.env, REDIS_URL: redisUrl, LANG: 'C.UTF-8' };
  }

  /** Resolves to the value of the last expression. */
  async run(code) {
    const args = ['-r', APP, '-r', WEB, '-e', `puts JSON.generate(begin\n${code}\nend)`];
    const { stdout } = await promisify(execFile)('ruby', args, { env: this.env, maxBuffer: 2 ** 24 });
    return JSON.parse(stdout.trim().split('\n').at(-1));
  }

  /** Starts the `sidekiq` command, and resolves once it is in Redis's list of processes. */
  async serve(redis, ...queues) {
    const flags = ['-r', APP, '-c', '2', ...queues.flatMap((queue) => ['-q', queue])];
    const server = spawn('sidekiq', flags, { env: this.env, stdio: ['ignore', 'ignore', 'inherit'] });
    this.servers.push({ server, exited: once(server, 'exit') });
    await expect.poll(async () => String(await redis.smembers('processes'))).toContain(`:${server.pid}:`);
    return server;
  }
}

export const test = base.extend({
  ruby: async ({ redisServer, skip }, use) => {
    if (!isInstalled && process.env.CI) throw new Error(MISSING);
    if (!isInstalled) skip(MISSING);
    const ruby = new Ruby(redisServer.url);
    await use(ruby);
    for (const { server } of ruby.servers) server.kill('SIGKILL');
    await Promise.all(ruby.servers.map(({ exited }) => exited));
  },
});

/** Waits for one job in the retry set, makes it due, and resolves to its JSON. */
export async function hastenRetry(redis) {
  await expect.poll(() => redis.zcard('retry')).toBe(1);
  const [json] = await redis.zrange('retry', 0, 0);
  await redis.zadd('retry', 1, json);
  return json;
}
