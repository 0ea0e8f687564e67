import { StoredJob } from '../job/payload.js';
import type { Connection } from '../store/connection.js';
import type { RedisError } from '../store/redis-error.js';
import { SECOND } from '../support/duration.js';
import { within } from '../support/sleeper.js';
import { summarize } from '../support/thrown.js';
import { errorFields } from './error-fields.js';
import hasRoom from './lua/has-room.lua.js';
import type { Verdict } from './retry.js';

/** Redis is asked again after this many characters of errors, or this long. */
const CHARACTERS_PER_LOOK = 128 * 1024;
const LOOK_INTERVAL = SECOND;
/** Failures go on while it is asked, up to this many more characters. */
const OVERDRAFT = 512 * 1024;
/** One that is longer does not go by an old answer. */
const LONG_ERROR = 2000;
/** An outcome does not wait for a Redis that is away. */
const LONGEST_LOOK = SECOND / 4;
const SHORT_MESSAGE = 100;

/** Failures are written even when Redis is full, as no job may be lost. Their errors are then cut short. */
export class ErrorBudget {
  #isFull = false;
  #charactersLeft = 0;
  #lookedAt = -Infinity;
  #look: Promise<unknown> | undefined;

  constructor(private readonly connection: Connection) {}

  async fit(stored: StoredJob, verdict: Verdict, now: number): Promise<Verdict> {
    const { move, error } = verdict;
    if (!error) return verdict;
    const growth = move.json ? Math.max(move.json.length - stored.json.length, 0) : 0;
    this.#charactersLeft -= growth;
    const isStale = performance.now() > this.#lookedAt + LOOK_INTERVAL;
    if (isStale || this.#charactersLeft <= 0) this.#look ??= this.#askRedis();
    if (this.#charactersLeft <= -OVERDRAFT || (isStale && growth > LONG_ERROR)) await this.#look;
    if (!this.#isFull) return verdict;

    const storedError = shortened(error);
    const json =
      move.json && new StoredJob(move.json, stored.fields).with(errorFields(stored, storedError, now));
    return { ...verdict, storedError, move: { ...move, json } };
  }

  async #askRedis(): Promise<void> {
    const asking = this.connection.run(hasRoom, []).then(
      () => false,
      ({ message }: RedisError) => message.includes('OOM'),
    );
    if (await within(LONGEST_LOOK, asking)) this.#isFull = await asking;
    [this.#charactersLeft, this.#lookedAt, this.#look] = [CHARACTERS_PER_LOOK, performance.now(), undefined];
  }
}

function shortened(error: Error): Error {
  const { name, message, code } = summarize(error);
  const short = message.length > SHORT_MESSAGE ? `${message.slice(0, SHORT_MESSAGE)}…` : message;
  return Object.assign(new Error(short), { name, code });
}
