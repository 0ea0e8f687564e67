import { applySchema } from '../job/schema.js';
import { Ambient } from '../support/ambient.js';
import { YardmasterError } from '../support/errors.js';
import { type ClientMiddleware, sendThrough } from './middleware.js';
import type { Outbox } from './outbox.js';
import type { Duplicates } from './parcel.js';
import type { EncodedJob } from './template.js';

/** Takes jobs in the outbox's place, to send or drop them later. */
export interface Hold {
  /** Whether it takes an enqueue that starts now. */
  readonly isOpen: boolean;
  /** The one around it, which takes over once it has closed. */
  readonly outer: Hold | undefined;
  send(jobs: readonly EncodedJob[]): Promise<Duplicates>;
  /** Keeps the hold open for `enqueue`, however long that takes. */
  include<T>(enqueue: () => Promise<T>): Promise<T>;
  defer(step: Step): Promise<void>;
}

/** A call to Redis that goes with some jobs, and so is held back or dropped with them. */
export interface Step {
  readonly when: 'before' | 'after';
  run(): Promise<unknown>;
}

/** Takes encoded jobs past their schemas and the middleware, to the outbox. */
export class Client {
  readonly middleware: ClientMiddleware[] = [];
  readonly holds = new Ambient<Hold>();
  /** Enqueues that have begun, and may not have reached the outbox yet. */
  readonly #underway = new Set<Promise<unknown>>();
  #isClosed = false;

  /** `amend` adds to jobs what comes from the code around their enqueue. */
  constructor(
    readonly outbox: Outbox,
    readonly amend: (jobs: readonly EncodedJob[]) => readonly EncodedJob[],
  ) {}

  /** The hold that the calling code is inside, if any. */
  get hold(): Hold | undefined {
    let hold = this.holds.value;
    while (hold && !hold.isOpen) hold = hold.outer;
    return hold;
  }

  /** Where the calling code's jobs go, once they have been checked. */
  get destination(): Hold | Outbox {
    return this.hold ?? this.outbox;
  }

  /** All or none. */
  send(given: readonly EncodedJob[]): Promise<Duplicates> {
    this.ensureOpen();
    const jobs = this.amend(given);
    const isPlain = this.middleware.length === 0 && !jobs.some(hasSchema);
    return isPlain ? this.destination.send(jobs) : this.track(this.include(() => this.#screenAndSend(jobs)));
  }

  /** Runs `step` now, or inside a hold, just before or after its jobs go to Redis. */
  async step(step: Step): Promise<void> {
    this.ensureOpen();
    await (this.hold?.defer(step) ?? step.run());
  }

  ensureOpen(): void {
    if (!this.#isClosed) return;
    throw new YardmasterError(
      'CLOSED',
      'The job was not written, as the app is closed. Enqueue before app.close().',
    );
  }

  /** Runs an enqueue of several steps, all of which belong to the hold that it starts in. */
  include<T>(enqueue: () => Promise<T>): Promise<T> {
    return this.hold?.include(enqueue) ?? enqueue();
  }

  /** Makes `close` wait for `work`. */
  track<T>(work: Promise<T>): Promise<T> {
    this.#underway.add(work);
    return work.finally(() => this.#underway.delete(work));
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#underway);
    this.#isClosed = true;
    await Promise.allSettled(this.#underway);
    await this.outbox.flush();
  }

  async #screenAndSend(jobs: readonly EncodedJob[]): Promise<Duplicates> {
    for (const { template, argsJson } of jobs) {
      const { name, schema } = template.worker;
      // The schema sees what the server will see.
      if (schema) await applySchema(name, schema, JSON.parse(argsJson));
    }
    const { destination } = this;
    if (this.middleware.length === 0) return destination.send(jobs);
    return sendThrough(this.middleware, jobs, (passed) => destination.send(passed));
  }
}

function hasSchema(job: EncodedJob): boolean {
  return job.template.worker.schema !== undefined;
}
