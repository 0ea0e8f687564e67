import { StoredJob } from '../job/payload.js';
import type { Connection } from '../store/connection.js';
import type { RedisError } from '../store/redis-error.js';
import { SECOND } from '../support/duration.js';
import { Sleeper, within } from '../support/sleeper.js';
import { summarize } from '../support/thrown.js';
import { errorFields } from './error-fields.js';
import hasRoom from './lua/has-room.lua.js';
import type { Verdict } from './retry.js';

/** Redis is asked again after this many characters, or this long. */
const CHARACTERS_PER_LOOK = 128 * 1024;
const LOOK_INTERVAL = SECOND;
/** Failures go on while it is asked, up to this many more characters. */
const OVERDRAFT = 512 * 1024;
/** One that is longer does not go by an old answer. */
const LONG_ERROR = 2000;
/** An outcome does not wait for a Redis that is away. */
const LONGEST_LOOK = SECOND / 4;
/** While Redis is full it is asked this often, so that nothing is left out once there is room again. */
const FULL_INTERVAL = SECOND / 10;
const SHORT_MESSAGE = 100;
/** A value of this many characters takes about as much room as saying that it was left out. */
const SMALL_VALUE = 256;

/**
 * Turns are written even when Redis is full, as no job may be lost. What would make it grow is then cut short or
 * left out: errors, results, progress and cursors.
 */
export class MemoryBudget {
  #isFull = false;
  #charactersLeft = 0;
  #lookedAt = -Infinity;
  #look: Promise<unknown> | undefined;
  readonly #pause = new Sleeper({ holdsProcess: false });

  constructor(private readonly connection: Connection) {}

  /** Whether to store `value`. It goes by Redis's last answer, so a round trip's worth may pass after it has filled. */
  admits(value: string): boolean {
    if (value.length <= SMALL_VALUE) return true;
    this.spend(value.length);
    return !this.#isFull;
  }

  /** Counts characters that are on their way to Redis. */
  spend(characters: number): void {
    if (this.#isFull) return;
    this.#charactersLeft -= characters;
    if (this.#isStale || this.#charactersLeft <= 0) this.#look ??= this.#askRedis();
  }

  async fit(stored: StoredJob, verdict: Verdict, now: number): Promise<Verdict> {
    const { move, error } = verdict;
    if (!error) return verdict;
    const growth = move.json ? Math.max(move.json.length - stored.json.length, 0) : 0;
    this.spend(growth);
    if (this.#charactersLeft <= -OVERDRAFT || (this.#isStale && growth > LONG_ERROR)) await this.#look;
    if (!this.#isFull) return verdict;

    const storedError = shortened(error);
    const json =
      move.json && new StoredJob(move.json, stored.fields).with(errorFields(stored, storedError, now));
    return { ...verdict, storedError, move: { ...move, json } };
  }

  stop(): void {
    this.#pause.stop();
  }

  get #isStale(): boolean {
    return performance.now() > this.#lookedAt + LOOK_INTERVAL;
  }

  async #askRedis(): Promise<void> {
    const asking = this.#isRefused().then((isFull) => isFull && void this.#stayFull());
    await within(LONGEST_LOOK, asking);
    [this.#charactersLeft, this.#lookedAt, this.#look] = [CHARACTERS_PER_LOOK, performance.now(), undefined];
  }

  /** Until Redis has room again. */
  async #stayFull(): Promise<void> {
    if (this.#isFull) return;
    this.#isFull = true;
    while (this.#isFull && (await this.#pause.sleep(FULL_INTERVAL))) this.#isFull = await this.#isRefused();
  }

  #isRefused(): Promise<boolean> {
    return this.connection.run(hasRoom, []).then(
      () => false,
      ({ message }: RedisError) => message.includes('OOM'),
    );
  }
}

function shortened(error: Error): Error {
  const { name, message, code } = summarize(error);
  const short = message.length > SHORT_MESSAGE ? `${message.slice(0, SHORT_MESSAGE)}…` : message;
  return Object.assign(new Error(short), { name, code });
}
