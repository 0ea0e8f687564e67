import { newJid } from '../job/jid.js';
import type { Connection } from '../store/connection.js';
import type { RedisError } from '../store/redis-error.js';
import { detached } from '../support/ambient.js';
import enqueue from './enqueue.lua.js';
import { EnqueueError } from './enqueue-error.js';
import { type Duplicates, Parcel } from './parcel.js';
import type { EncodedJob } from './template.js';

export const NO_DUPLICATES: Duplicates = new Map();

/** All or none means one call, and Redis serves nobody else during it. */
export const ONE_CALL = '100000 jobs and 256 MiB';

export function exceedsOneCall(jobs: number, characters: number): boolean {
  return jobs > 100_000 || characters > 256 * 1024 * 1024;
}

/**
 * Sends jobs in order, one numbered call at a time. Those that come in the same tick, or while a call is
 * in flight, share the next call, so cost per job falls as load rises and a lone job waits for nothing.
 */
export class Outbox {
  readonly #id = newJid();
  #calls = 0;
  #waiting: Parcel[] = [];
  #inFlight: Parcel | undefined;
  /** The socket and its timers must not inherit from whichever caller came first. */
  readonly #startSending = () => detached(() => this.#sendNext());

  constructor(
    private readonly connection: Connection,
    private readonly beforeCall: () => void,
  ) {}

  /** Resolves once Redis has all of `jobs`; it never has only some. */
  send(jobs: readonly EncodedJob[]): Promise<Duplicates> {
    let parcel = this.#waiting.at(-1);
    if (!parcel || parcel.isFull) {
      parcel = new Parcel();
      if (this.#waiting.push(parcel) === 1 && !this.#inFlight) process.nextTick(this.#startSending);
    }
    for (const job of jobs) parcel.add(job);
    if (parcel.isFull) this.#startSending();
    return parcel.delivery.promise;
  }

  /** Resolves once everything given so far has been delivered or has failed. */
  async flush(): Promise<void> {
    await (this.#waiting.at(-1) ?? this.#inFlight)?.delivery.promise.catch(() => {});
  }

  #sendNext(): void {
    if (this.#inFlight) return;
    const parcel = this.#waiting.shift();
    if (!parcel) return;
    this.#inFlight = parcel;
    this.beforeCall();
    this.connection.run<Buffer>(enqueue, parcel.appendTo([this.#id, ++this.#calls])).then(
      (reply) => {
        parcel.delivery.resolve(readDuplicates(String(reply)));
        this.#moveOn();
      },
      (error: RedisError) => {
        parcel.delivery.reject(new EnqueueError(error, error.mayHaveRun));
        // They have been waiting for the same absent Redis, and a backlog of them must not pile up.
        const behind = error.code === 'REDIS_UNAVAILABLE' ? this.#waiting.splice(0) : [];
        for (const unsent of behind) unsent.delivery.reject(new EnqueueError(error, false));
        this.#moveOn();
      },
    );
  }

  #moveOn(): void {
    this.#inFlight = undefined;
    this.#sendNext();
  }
}

function readDuplicates(reply: string): Duplicates {
  return reply === 'added' ? NO_DUPLICATES : new Map(Object.entries(JSON.parse(reply)));
}
