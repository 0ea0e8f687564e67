import { newJid } from '../job/jid.js';
import type { Connection } from '../store/connection.js';
import type { RedisError } from '../store/redis-error.js';
import type { Argument } from '../store/script.js';
import { deferred } from '../support/deferred.js';
import enqueue from './enqueue.lua.js';
import { EnqueueError } from './enqueue-error.js';
import type { EncodedJob } from './template.js';

/** One call holds Redis for about a millisecond at most, unless a single all-or-none group is larger. */
export function fillsACall(jobs: number, characters: number): boolean {
  return jobs >= 1000 || characters >= 1024 * 1024;
}

/** The jobs that share one call to Redis. */
class Parcel {
  readonly delivery = deferred();
  readonly #byDestination = new Map<string, EncodedJob[]>();
  #jobs = 0;
  #characters = 0;

  get isFull(): boolean {
    return fillsACall(this.#jobs, this.#characters);
  }

  add(job: EncodedJob): void {
    const { destination } = job.template;
    const group = this.#byDestination.get(destination);
    if (group) group.push(job);
    else this.#byDestination.set(destination, [job]);
    this.#jobs++;
    this.#characters += job.json.length;
  }

  appendTo(args: Argument[]): Argument[] {
    for (const group of this.#byDestination.values()) {
      const { queue, timing } = (group[0] as EncodedJob).template;
      args.push(queue, timing.kind, timing.ms, group.length);
      for (const job of group) args.push(job.json);
    }
    return args;
  }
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

  constructor(
    private readonly connection: Connection,
    private readonly beforeCall: () => void,
  ) {}

  /** Resolves once Redis has all of `jobs`; it never has only some. */
  send(jobs: readonly EncodedJob[]): Promise<void> {
    let parcel = this.#waiting.at(-1);
    if (!parcel || parcel.isFull) {
      parcel = new Parcel();
      if (this.#waiting.push(parcel) === 1 && !this.#inFlight) process.nextTick(() => this.#sendNext());
    }
    for (const job of jobs) parcel.add(job);
    if (parcel.isFull) this.#sendNext();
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
    this.connection.run(enqueue, parcel.appendTo([this.#id, ++this.#calls])).then(
      () => {
        parcel.delivery.resolve();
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
