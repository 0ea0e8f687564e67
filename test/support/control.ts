import { once } from 'node:events';
import { expect } from 'vitest';

/** For a job that heeds its signal. */
export async function untilAborted({ signal }) {
  if (!signal.aborted) await once(signal, 'abort');
  throw signal.reason;
}

export const forever = () => new Promise(() => {});

export const said = (lines, pattern) => lines.filter(({ msg }) => pattern.test(msg));

/** Resolves once Redis's clock has moved on by `ms`. */
export async function redisTimePasses(redis, ms) {
  const now = async () => {
    const [seconds, microseconds] = await redis.time();
    return seconds * 1000 + microseconds / 1000;
  };
  const start = await now();
  await expect.poll(now).toBeGreaterThan(start + ms);
}

/** A job as Sidekiq's client writes it. */
export function rubyJob(worker, jid, fields = {}) {
  const now = Date.now() / 1000;
  const job = { class: worker, jid, args: [], queue: 'default', created_at: now, enqueued_at: now };
  return JSON.stringify({ ...job, ...fields });
}

/** A module whose app has one processor, on the main thread or a thread of its own, followed by `code`. */
export const appModule = (threads, code, options = '') => `
  import { existsSync } from 'node:fs';
  import { setTimeout as sleep } from 'node:timers/promises';
  import { Yardmaster } from 'yardmaster';
  export const app = new Yardmaster({ capsules: { default: { threads: ${threads}, concurrency: 1 } }, ${options} });
  app.worker({ name: 'Ping', perform: (job) => job.log.info('pong') });
  ${code}`;

export const PLACES = [
  { where: 'on the main thread', threads: false },
  { where: 'in a thread', threads: true },
];

/** Does what `volatile-lru` does to a Redis that fills up: it evicts every key that has a TTL. */
export async function fillOnce(redis) {
  await redis.config('SET', 'maxmemory-policy', 'volatile-lru');
  const withTtl = async () => Number(/expires=(\d+)/.exec(await redis.info('keyspace'))?.[1] ?? 0);
  await redis.config('SET', 'maxmemory', '1');
  await expect.poll(withTtl).toBe(0);
  await redis.config('SET', 'maxmemory', '0');
}
