import type { Connection } from './connection.js';

/** Redis's time as last heard, run forward. For the times written into jobs, which a skewed host must not set. */
export class RedisClock {
  #offset = Date.now() - performance.now();

  set(redisTime: number): void {
    this.#offset = redisTime - performance.now();
  }

  now(): number {
    return Math.floor(this.at(performance.now()));
  }

  /** Redis's time at a reading of `performance.now()`. */
  at(reading: number): number {
    return this.#offset + reading;
  }
}

/** In milliseconds. */
export async function redisTime(connection: Connection): Promise<number> {
  const [seconds, microseconds] = await connection.call((redis) => redis.time());
  return Math.floor(Number(seconds) * 1000 + Number(microseconds) / 1000);
}
