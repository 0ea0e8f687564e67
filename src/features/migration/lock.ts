import { setTimeout as sleep } from 'node:timers/promises';
import { newJid } from '../../job/jid.js';
import type { Connection } from '../../store/connection.js';
import { RedisError } from '../../store/redis-error.js';
import type { Argument, Script } from '../../store/script.js';
import { SECOND } from '../../support/duration.js';
import lock from './lua/lock.lua.js';

/** How soon to try again for a lock that is another's. */
export const LOCK_RETRY_INTERVAL = 100;
const RENEWAL_INTERVAL = SECOND / 2;

/** The holder was silent for three seconds, so another migration may have been at work since. */
class LockLapsed extends Error {}

/**
 * Lets one migration work at a time. No job's safety rests on that, as each step is sound by itself, but one
 * migration would mend a queue as fast as another split it.
 */
export class Lock {
  readonly #id = newJid();
  #calls = 0;
  #renewAt = 0;

  private constructor(private readonly connection: Connection) {}

  /** Does `work` under the lock. Resolves to false if the lock was another's, or lapsed on the way. */
  static async hold(connection: Connection, work: (lock: Lock) => Promise<void>): Promise<boolean> {
    const held = new Lock(connection);
    let isReachable = true;
    try {
      await held.step(lock, ['take']);
      await work(held);
      return true;
    } catch (error) {
      if (error instanceof LockLapsed) return false;
      isReachable = !isOutage(error);
      throw error;
    } finally {
      if (isReachable) await connection.run(lock, [held.#id, 0, 'free']);
    }
  }

  /** The same, again and again until `work` has ended under the lock, or `signal` aborts. */
  static async holdWhenFree(
    connection: Connection,
    work: (lock: Lock) => Promise<void>,
    signal?: AbortSignal,
  ): Promise<void> {
    while (!signal?.aborted && !(await Lock.hold(connection, work))) await sleep(LOCK_RETRY_INTERVAL);
  }

  /** Runs a script that includes step.lua, exactly once. */
  async step<Result>(script: Script, args: Argument[]): Promise<Result> {
    this.#renewAt = performance.now() + RENEWAL_INTERVAL;
    const json = await this.connection.run<Buffer | null>(script, [this.#id, ++this.#calls, ...args]);
    if (!json) throw new LockLapsed();
    return JSON.parse(String(json));
  }

  /** Steps renew the lock. This is for a long spell of reading. */
  async keep(): Promise<void> {
    if (performance.now() > this.#renewAt) await this.step(lock, ['keep']);
  }
}

export function isOutage(error: unknown): boolean {
  return error instanceof RedisError && error.code === 'REDIS_UNAVAILABLE';
}
