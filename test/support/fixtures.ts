import { Redis } from 'ioredis';
import { test as base } from 'vitest';
import { Yardmaster } from 'yardmaster';
import { RedisServer } from './redis-server.js';

/** A logger that keeps its lines, as `{ level, msg, ...fields }`. */
export function recordingLogger(lines) {
  const at = (level) => (fields, msg) => lines.push({ level, msg, ...fields });
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

/** A promise with its `open` function attached, for a job to wait on until the test lets it go. */
export function latch() {
  let open;
  const promise = new Promise((resolve) => {
    open = resolve;
  });
  return Object.assign(promise, { open });
}

/** Each test gets a Redis of its own, and whatever it makes through these is cleaned up after it. */
export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
  redisServer: async ({}, use) => {
    const server = await RedisServer.start();
    await use(server);
    await server.destroy();
  },

  /** A plain client, with `queued(name)` and `inSet(name)` to read jobs, next to run first. */
  redis: async ({ redisServer }, use) => {
    const redis = new Redis(redisServer.url).on('error', () => {});
    redis.queued = async (name) =>
      (await redis.lrange(`queue:${name}`, 0, -1)).reverse().map((job) => JSON.parse(job));
    redis.inSet = async (name) => (await redis.zrange(name, 0, -1)).map((job) => JSON.parse(job));
    await use(redis);
    redis.disconnect();
  },

  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
  logs: async ({}, use) => use([]),

  /** Makes an app on the test's Redis, logging into `logs`. */
  newApp: async ({ redisServer, logs }, use) => {
    const apps = [];
    await use((options = {}) => {
      const defaults = { redis: redisServer.url, logger: recordingLogger(logs), shutdownTimeout: '200ms' };
      apps.push(new Yardmaster({ ...defaults, ...options }));
      return apps.at(-1);
    });
    await Promise.all(apps.map((app) => app.close()));
  },

  app: async ({ newApp }, use) => use(newApp()),
});
