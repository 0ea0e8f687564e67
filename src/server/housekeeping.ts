import { RedisError } from '../store/redis-error.js';
import type { ServerContext } from './context.js';
import housekeeping from './lua/housekeeping.lua.js';

type Reply = [cursor: Buffer, hasMore: 1 | null, errors: Buffer[]];

/**
 * Deletes the keys whose time has passed, and finishes the work of hooks that failed or were put off. A beat or a
 * notice says when.
 */
export class Housekeeping {
  #isAtWork = false;
  #isStopped = false;
  #hasNewWork = false;

  constructor(private readonly context: ServerContext) {}

  /** A pass that is under way may have missed what a notice tells of, so another follows it. */
  wake(): void {
    this.#hasNewWork = true;
    void this.run();
  }

  async run(): Promise<void> {
    if (this.#isAtWork) return;
    this.#isAtWork = true;
    const { connection, events } = this.context;
    try {
      for (let cursor = '0'; !this.#isStopped; ) {
        if (cursor === '0') this.#hasNewWork = false;
        const [next, hasMore, errors] = await connection.run<Reply>(housekeeping, [cursor]);
        for (const error of errors) events.trouble(postponed(String(error)));
        cursor = String(next);
        if (cursor === '0' && !hasMore && !this.#hasNewWork) break;
      }
    } catch (error) {
      events.trouble(error);
    }
    this.#isAtWork = false;
  }

  stop(): void {
    this.#isStopped = true;
  }
}

function postponed(cause: string): RedisError {
  return new RedisError(
    'REDIS_REFUSED',
    `Redis refused part of what follows a job, such as a batch's callback or the release of a lock: ${cause}. ` +
      "If another program uses one of Yardmaster's keys, remove that key, and the work is done then.",
  );
}
