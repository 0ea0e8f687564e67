import type { Claim, Ticket } from './claim.js';

/** A claimed job that has not started after this many milliseconds goes back to its queue. */
const FRESH_FOR = 25;

/** Jobs that are claimed and have not started, oldest first. */
export class Backlog {
  size = 0;
  #batches: { tickets: Ticket[]; next: number; staleAt: number }[] = [];
  readonly #timer: NodeJS.Timeout;

  constructor(private readonly onStale: () => void) {
    this.#timer = setTimeout(() => this.size > 0 && onStale(), FRESH_FOR).unref();
  }

  add(claims: readonly Claim[]): void {
    const staleAt = performance.now() + FRESH_FOR;
    for (const claim of claims) {
      const tickets = claim.tickets();
      if (tickets.length > 0) this.#batches.push({ tickets, next: 0, staleAt });
      this.size += tickets.length;
    }
    if (claims.length > 0) this.#timer.refresh();
  }

  /** Checks the time as well as the timer does, since a job may have kept that from firing. */
  take(now: number): Ticket | undefined {
    const batch = this.#batches[0];
    if (!batch) return undefined;
    if (now > batch.staleAt) return void this.onStale();
    if (batch.next === batch.tickets.length - 1) this.#batches.shift();
    this.size--;
    return batch.tickets[batch.next++];
  }

  takeAll(): Ticket[] {
    this.size = 0;
    return this.#batches.splice(0).flatMap(({ tickets, next }) => tickets.slice(next));
  }
}
