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
