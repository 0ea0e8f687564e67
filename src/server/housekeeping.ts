import { RedisError } from '../store/redis-error.js';
import type { ServerContext } from './context.js';
import housekeeping from './lua/housekeeping.lua.js';

type Reply = [cursor: Buffer, hasMoreKeys: 1 | null, errors: Buffer[]];

/** Deletes the keys whose time has passed, and finishes the work of hooks that failed. A beat says when. */
export class Housekeeping {
  #isAtWork = false;
  #isStopped = false;

  constructor(private readonly context: ServerContext) {}

  async run(): Promise<void> {
    if (this.#isAtWork) return;
    this.#isAtWork = true;
    const { connection, events } = this.context;
    try {
      for (let cursor = '0'; !this.#isStopped; ) {
        const [next, hasMoreKeys, errors] = await connection.run<Reply>(housekeeping, [cursor]);
        for (const error of errors) events.trouble(postponed(String(error)));
        cursor = String(next);
        if (cursor === '0' && !hasMoreKeys) break;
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
