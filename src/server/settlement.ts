import { type Deferred, deferred } from '../support/deferred.js';
import { type Claim, encodeMoves, type Move, type Ticket } from './claim.js';

/** Everything that one turn has to tell Redis. */
export class Settlement {
  processed = 0;
  failed = 0;
  /** A job with crashes behind it, which is about to start. */
  suspect: Ticket | undefined;
  readonly #indexes = new Map<Claim, number[]>();
  readonly #moves: [Ticket, Move][] = [];
  #receipt: Deferred<boolean> | undefined;

  /** One that goes nowhere. */
  static discarded(): Settlement {
    const settlement = new Settlement();
    settlement.discard();
    return settlement;
  }

  get isEmpty(): boolean {
    return this.#indexes.size === 0 && !this.suspect;
  }

  /** Resolves to true once Redis has this settlement, and to false if it never will. */
  get receipt(): Promise<boolean> {
    this.#receipt ??= deferred();
    return this.#receipt.promise;
  }

  add(ticket: Ticket, move?: Move): void {
    const indexes = this.#indexes.get(ticket.claim);
    if (indexes) indexes.push(ticket.index);
    else this.#indexes.set(ticket.claim, [ticket.index]);
    if (move) this.#moves.push([ticket, move]);
  }

  encode(edits: string[]): object {
    const closed: string[] = [];
    const settled: [string, number[]][] = [];
    for (const [claim, indexes] of this.#indexes) {
      if (indexes.length === claim.unsettled) closed.push(claim.name);
      else settled.push([claim.name, indexes]);
    }
    const { processed, failed, suspect } = this;
    const moves = encodeMoves(this.#moves, edits);
    return { closed, settled, moves, processed, failed, suspect: suspect && ticketName(suspect) };
  }

  /** Redis has it. Returns the claims that it closed. */
  acknowledge(): Claim[] {
    const closed: Claim[] = [];
    for (const [claim, indexes] of this.#indexes) {
      claim.unsettled -= indexes.length;
      if (claim.unsettled === 0) closed.push(claim);
      else for (const index of indexes) claim.jobs[index] = null;
    }
    this.#receipt?.resolve(true);
    return closed;
  }

  discard(): void {
    this.#receipt ??= deferred();
    this.#receipt.resolve(false);
  }
}

export function ticketName({ claim, index }: Ticket): string {
  return `${claim.name} ${index}`;
}
