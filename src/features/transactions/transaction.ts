import type { Hold, Step } from '../../client/client.js';
import { exceedsOneCall, NO_DUPLICATES, ONE_CALL } from '../../client/outbox.js';
import type { Duplicates } from '../../client/parcel.js';
import type { EncodedJob } from '../../client/template.js';
import type { Ambient } from '../../support/ambient.js';
import { YardmasterError } from '../../support/errors.js';

type Destination = Pick<Hold, 'send'> & Partial<Pick<Hold, 'defer'>>;

/** The jobs that one call of `app.transactional` holds back. One that is never committed has dropped them. */
export class Transaction implements Destination {
  #jobs: EncodedJob[] = [];
  #steps: Step[] = [];
  #characters = 0;
  #isCommitted = false;
  readonly #underway = new Set<Promise<unknown>>();

  /** `destination` is the transaction around this one, or else the outbox. */
  constructor(
    private readonly holds: Ambient<Hold>,
    private readonly destination: Destination,
  ) {}

  get jobs(): readonly EncodedJob[] {
    return this.#jobs;
  }

  get isEmpty(): boolean {
    return this.#jobs.length === 0 && this.#steps.length === 0;
  }

  /** Takes the enqueues that `work` starts before it ends. */
  async run<T>(work: () => T): Promise<Awaited<T>> {
    const hold = {
      isOpen: true,
      outer: this.holds.value,
      send: this.send.bind(this),
      include: this.include.bind(this),
      defer: this.defer.bind(this),
    };
    try {
      // A query builder starts when it is awaited, so that has to happen inside too.
      return await this.holds.run(hold, async () => await work());
    } finally {
      hold.isOpen = false;
    }
  }

  include<T>(enqueue: () => Promise<T>): Promise<T> {
    const running = this.run(enqueue);
    this.#underway.add(running);
    return running.finally(() => this.#underway.delete(running));
  }

  async send(jobs: readonly EncodedJob[]): Promise<Duplicates> {
    // From a nested transaction that has outlived this one.
    if (this.#isCommitted) return this.destination.send(jobs);
    const characters = jobs.reduce((sum, job) => sum + job.size, this.#characters);
    if (exceedsOneCall(this.#jobs.length + jobs.length, characters)) throw tooLarge();
    this.#characters = characters;
    for (const job of jobs) this.#jobs.push(job);
    return NO_DUPLICATES;
  }

  async defer(step: Step): Promise<void> {
    if (this.#isCommitted) await this.#passOn([step]);
    else this.#steps.push(step);
  }

  async commit(): Promise<void> {
    while (this.#underway.size > 0) await Promise.allSettled(this.#underway);
    this.#isCommitted = true;
    const [jobs, steps] = [this.#jobs, this.#steps];
    this.drop();
    if (steps.length > 0) await this.#passOn(steps.filter(({ when }) => when === 'before'));
    if (jobs.length > 0) await this.destination.send(jobs);
    if (steps.length > 0) await this.#passOn(steps.filter(({ when }) => when === 'after'));
  }

  /** Frees the jobs now, since a socket or timer that was made inside can keep the transaction alive. */
  drop(): void {
    [this.#jobs, this.#steps, this.#characters] = [[], [], 0];
  }

  #passOn(steps: readonly Step[]): Promise<unknown> {
    return Promise.all(steps.map((step) => this.destination.defer?.(step) ?? step.run()));
  }
}

function tooLarge(): YardmasterError {
  return new YardmasterError(
    'TRANSACTION_TOO_LARGE',
    `app.transactional() takes ${ONE_CALL} at most, as it keeps them in memory. ` +
      'Enqueue one job that enqueues the rest.',
  );
}
