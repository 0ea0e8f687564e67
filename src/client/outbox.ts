import type { Connection } from '../store/connection.js';
import type { RedisError } from '../store/redis-error.js';
import { detached } from '../support/ambient.js';
import { SECOND } from '../support/duration.js';
import enqueue from './enqueue.lua.js';
import { EnqueueError } from './enqueue-error.js';
import { Group } from './group.js';
import { type Duplicates, fitsOneCall, NO_DUPLICATES, Parcel, readDuplicates } from './parcel.js';
import type { EncodedJob } from './template.js';

export { NO_DUPLICATES };

/** A call that took this long may have been in flight when its process was cloned. */
const LONG_CALL = SECOND;
/** How many calls in a row may go unanswered, and still be kept from arriving after a later one. */
const MOST_UNANSWERED = 10;

/** Jobs that are all or none are in memory together, here and then in Redis, and later enqueues wait for them. */
export const ONE_CALL = '100000 jobs and 256 MiB';

export function exceedsOneCall(jobs: number, characters: number): boolean {
  return jobs > 100_000 || characters > 256 * 1024 * 1024;
}

/**
 * Sends jobs in order, one call at a time. Those that come in the same tick, or while a call is
 * in flight, share the next call, so cost per job falls as load rises and a lone job waits for nothing.
 */
export class Outbox {
  /** Names the receipt in Redis, which makes a resend harmless. It is the id of the first call to use it. */
  #id: string | undefined;
  /** The calls that the receipt may be for: the last that was answered, and any since. */
  #lastCalls: string[] = [];
  #waiting: (Parcel | Group)[] = [];
  #inFlight: Parcel | Group | undefined;
  /** The socket and its timers must not inherit from whichever caller came first. */
  readonly #startSending = () => detached(() => this.#sendNext());

  constructor(
    private readonly connection: Connection,
    private readonly beforeCall: () => void,
  ) {}

  /** Resolves once Redis has all of `jobs`. Whatever fails, it ends up with all or none. */
  send(jobs: readonly EncodedJob[]): Promise<Duplicates> {
    if (jobs.length > 1 && !fitsOneCall(jobs))
      return this.#queue(new Group(this.connection, Parcel.slice(jobs))).delivery.promise;
    const last = this.#waiting.at(-1);
    const parcel = last instanceof Parcel && !last.isFull ? last : this.#queue(new Parcel());
    parcel.addAll(jobs);
    if (parcel.isFull) this.#startSending();
    return parcel.delivery.promise;
  }

  /** Resolves once everything given so far has been delivered or has failed. */
  async flush(): Promise<void> {
    await (this.#waiting.at(-1) ?? this.#inFlight)?.delivery.promise.catch(() => {});
  }

  #queue<Next extends Parcel | Group>(next: Next): Next {
    if (this.#waiting.push(next) === 1 && !this.#inFlight) process.nextTick(this.#startSending);
    return next;
  }

  #sendNext(): void {
    if (this.#inFlight) return;
    const next = this.#waiting.shift();
    if (!next) return;
    this.#inFlight = next;
    this.beforeCall();
    (next instanceof Group ? next.send() : this.#call(next)).then(
      (duplicates) => {
        next.delivery.resolve(duplicates);
        this.#moveOn();
      },
      (error: RedisError) => {
        next.delivery.reject(new EnqueueError(error, error.mayHaveRun));
        // They have been waiting for the same absent Redis, and a backlog of them must not pile up.
        const behind = error.code === 'REDIS_UNAVAILABLE' ? this.#waiting.splice(0) : [];
        for (const unsent of behind) unsent.delivery.reject(new EnqueueError(error, false));
        this.#moveOn();
      },
    );
  }

  /** Clones of a process start with the same receipt. The first to call keeps it, and the others take new ones. */
  async #call(parcel: Parcel): Promise<Duplicates> {
    const startedAt = Date.now();
    this.#id ??= parcel.id;
    const args = parcel.appendTo([this.#id, parcel.id, this.#lastCalls.join()]);
    this.#lastCalls = [...this.#lastCalls.slice(-MOST_UNANSWERED), parcel.id];
    const reply = String(await this.connection.run(enqueue, args));
    this.#lastCalls = [parcel.id];
    if (reply !== 'superseded') {
      // Other clones may yet resend this call, so its receipt has to stay.
      if (Date.now() - startedAt > LONG_CALL) this.#id = undefined;
      return readDuplicates(reply);
    }
    // Only this very call can have made a receipt of its name, so another clone has sent it.
    const wasSent = this.#id === parcel.id;
    this.#id = undefined;
    return wasSent ? NO_DUPLICATES : this.#call(parcel);
  }

  #moveOn(): void {
    this.#inFlight = undefined;
    this.#sendNext();
  }
}
