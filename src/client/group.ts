import { newJid } from '../job/jid.js';
import type { Connection } from '../store/connection.js';
import { RedisError } from '../store/redis-error.js';
import { deferred } from '../support/deferred.js';
import { SECOND } from '../support/duration.js';
import apply from './apply.lua.js';
import { type Duplicates, type Parcel, readDuplicates } from './parcel.js';
import stage from './stage.lua.js';

/** How long a client may be silent while it stages, before a server discards its slices. */
const FIRST_LEASE = 10 * SECOND;

type Step = [state: Buffer, hasEnded: 1 | null, reply: Buffer];

/** Jobs that are all or none, and too many for one call. See group.lua. */
export class Group {
  readonly delivery = deferred<Duplicates>();
  #id = newJid();
  #mayBeCommitted = false;

  constructor(
    private readonly connection: Connection,
    private readonly slices: readonly Parcel[],
  ) {}

  /** Resolves once every job is in its place. */
  async send(): Promise<Duplicates> {
    try {
      // A client that was only slow starts again, and is given longer.
      for (let lease = FIRST_LEASE; !(await this.#commit(lease)); lease *= 2) this.#id = newJid();
      return await this.#apply();
    } catch (error) {
      const { code, message } = error as RedisError;
      throw new RedisError(code, message, this.#mayBeCommitted);
    }
  }

  /** Resolves to false if a server has abandoned the group. */
  async #commit(lease: number): Promise<boolean> {
    const { connection, slices } = this;
    for (const [index, slice] of slices.entries()) {
      const args = slice.appendTo([this.#id, lease, index + 1, slices.length]);
      try {
        if (String(await connection.run(stage, args)) === 'abandoned') return false;
      } catch (error) {
        const { code, mayHaveRun } = error as RedisError;
        this.#mayBeCommitted = slice === slices.at(-1) && mayHaveRun;
        if (code === 'REDIS_UNAVAILABLE') throw error;
        // A full Redis gets its room back at once. It may have refused only the resend of the commit.
        this.#mayBeCommitted = await finishGroup(connection, this.#id);
        if (!this.#mayBeCommitted) throw error;
      }
    }
    this.#mayBeCommitted = true;
    return true;
  }

  async #apply(): Promise<Duplicates> {
    const duplicates = new Map<string, string>();
    for (let number = 1; ; number++) {
      const [state, hasEnded, reply] = await this.connection.run<Step>(apply, [this.#id, number]);
      if (String(state) !== 'committed') throw forgotten();
      for (const [jid, standing] of readDuplicates(String(reply))) duplicates.set(jid, standing);
      if (hasEnded && number >= this.slices.length) return duplicates;
    }
  }
}

/** Applies the rest of a group if it was committed, and otherwise discards it. Resolves to whether it was. */
export async function finishGroup(
  connection: Connection,
  id: string,
  signal?: AbortSignal,
): Promise<boolean> {
  let [state, hasEnded]: Partial<Step> = [];
  while (!hasEnded && !signal?.aborted) [state, hasEnded] = await connection.run<Step>(apply, [id]);
  return String(state) === 'committed';
}

function forgotten(): RedisError {
  return new RedisError(
    'REDIS_REFUSED',
    'Redis no longer knows the jobs that it had accepted. It has lost data, or this process was frozen for ten minutes.',
  );
}
