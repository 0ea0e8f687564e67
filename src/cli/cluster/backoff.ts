const AT_ONCE = 2;
const FIRST_DELAY = 250;

/** Spaces out something that keeps happening. The first two times there is no delay, and then it doubles. */
export class Backoff {
  #streak = 0;
  #lastDueAt = 0;

  /** A calm as long as the `longest` delay ends the streak. */
  constructor(private readonly longest: number) {}

  next(): number {
    const now = performance.now();
    if (now - this.#lastDueAt > this.longest) this.#streak = 0;
    const doublings = this.#streak++ - AT_ONCE;
    const delay = doublings < 0 ? 0 : Math.min(FIRST_DELAY * 2 ** doublings, this.longest);
    this.#lastDueAt = now + delay;
    return delay;
  }
}
