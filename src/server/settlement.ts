import type { Tied } from '../job/payload.js';
import { type Deferred, deferred } from '../support/deferred.js';
import { type Amendments, type Claim, encodeMoves, type Move, type Ticket } from './claim.js';

/** Work that a turn does for a feature, exactly once: the Lua function of that name in `hooks.errands`. */
export interface Errand {
  /** Called as the turn is sent. */
  request(): unknown;
  /** Called next. A turn skips the errand, and answers `{}`, if the command finds `reply` in this key of ours. */
  skipIf?(request: never): [command: 'GET' | 'EXISTS', key: string, reply: string] | undefined;
  /** Called before any job of `claims`, which the same turn made, can start. */
  answered?(answer: never, claims: readonly Claim[]): void;
}

/** In characters. More would hold Redis for too long. */
const FULL_SIZE = 2 * 1024 * 1024;

/** Everything that one turn has to tell Redis. */
export class Settlement {
  processed = 0;
  failed = 0;
  /** Roughly how many characters of jobs, cursors and results it carries. */
  size = 0;
  /** The name of the ticket that is now on trial, or '' for none. */
  trial: string | undefined;
  readonly moves: [Ticket, Move][] = [];
  readonly #indexes = new Map<Claim, number[]>();
  readonly #endings: [Tied, ending: string][] = [];
  /** Whether each is still claimed. */
  readonly #amended = new Map<Ticket, boolean>();
  readonly #errands = new Map<string, Errand>();
  #receipt: Deferred<boolean> | undefined;

  /** One that goes nowhere. */
  static discarded(): Settlement {
    const settlement = new Settlement();
    settlement.discard();
    return settlement;
  }

  get hasOutcomes(): boolean {
    return this.#indexes.size > 0;
  }

  get isEmpty(): boolean {
    return !this.hasOutcomes && this.#errands.size + this.#amended.size === 0 && this.trial === undefined;
  }

  get isFull(): boolean {
    return this.size >= FULL_SIZE;
  }

  /** The jobs that are to run again after a wait. */
  get postponed(): Ticket[] {
    return this.moves.flatMap(([ticket, { delay }]) => (delay === undefined ? [] : ticket));
  }

  /** Resolves to true once Redis has this settlement, and to false if it never will. */
  get receipt(): Promise<boolean> {
    this.#receipt ??= deferred();
    return this.#receipt.promise;
  }

  /** The same for one job's outcome, which takes longer if Redis refuses its move. */
  async receiptFor(ticket: Ticket): Promise<boolean> {
    return (await this.receipt) && (ticket.lateMove?.promise ?? true);
  }

  /** The job has succeeded, or goes on as `move` says. */
  add(ticket: Ticket, move?: Move): void {
    if (!this.forget(ticket) || ticket.escort?.divert(move)) return;
    if (!move || move.to === 'discarded' || move.to === 'dropped') {
      if (ticket.tied) this.#endings.push([ticket.tied, move?.to ?? 'done']);
      return;
    }
    this.#move(ticket, move);
  }

  /** Asks again for a move that Redis refused. */
  retry(ticket: Ticket, move: Move): void {
    this.#release(ticket);
    this.#move(ticket, move);
  }

  #move(ticket: Ticket, move: Move): void {
    this.moves.push([ticket, move]);
    // Jobs that go back together keep their order only within one turn.
    if (move.to !== 'head') this.size += move.json?.length ?? ticket.bytes.length;
  }

  /**
   * Only ends the claim on a job, which an errand takes elsewhere. It refuses, and returns false, if the job has
   * been settled already: counted twice, it would close the claim under a job that is still running.
   */
  forget(ticket: Ticket): boolean {
    if (ticket.isSettled) return false;
    ticket.isSettled = true;
    ticket.onSettled?.();
    this.#release(ticket);
    return true;
  }

  #release(ticket: Ticket): void {
    const { claim, index } = ticket;
    if (ticket.amendments) this.#amended.set(ticket, false);
    const indexes = this.#indexes.get(claim);
    if (indexes) indexes.push(index);
    else this.#indexes.set(claim, [index]);
  }

  /** Changes a running job for its later runs, whichever way it comes to have one. */
  amend(ticket: Ticket, amendments: Amendments): void {
    if (ticket.isSettled) return;
    ticket.amendments = { ...ticket.amendments, ...amendments };
    if (!this.#amended.has(ticket)) this.size += ticket.amendments.cursor?.length ?? 0;
    this.#amended.set(ticket, true);
  }

  /** This turn's errand of that name, which gathers the requests of many jobs. */
  errand<E extends Errand>(name: string, create: () => E): E {
    if (!this.#errands.has(name)) this.#errands.set(name, create());
    return this.#errands.get(name) as E;
  }

  encode(edits: string[]): object {
    const closed: string[] = [];
    const settled: [string, number[]][] = [];
    for (const [claim, indexes] of this.#indexes) {
      if (indexes.length === claim.unsettled) closed.push(claim.name);
      else settled.push([claim.name, indexes]);
    }
    return {
      errands: Array.from(this.#errands, ([name, errand]) => {
        const request = errand.request();
        return { name, request, skipIf: errand.skipIf?.(request as never) };
      }),
      moves: encodeMoves(this.moves, edits),
      amendments: Array.from(this.#amended, ([ticket, isClaimed]) => [
        ticketName(ticket),
        isClaimed && JSON.stringify(ticket.amendments),
      ]),
      endings: this.#endings,
      closed,
      settled,
      processed: this.processed,
      failed: this.failed,
      trial: this.trial,
    };
  }

  /** Redis has refused this job's move, and keeps the job in its claim. */
  keep({ claim, index }: Ticket): void {
    const indexes = this.#indexes.get(claim) ?? [];
    indexes.splice(indexes.indexOf(index), 1);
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

  deliver(answers: Record<string, unknown>, claims: readonly Claim[]): void {
    for (const [name, errand] of this.#errands) errand.answered?.((answers[name] ?? {}) as never, claims);
  }

  discard(): void {
    this.#receipt ??= deferred();
    this.#receipt.resolve(false);
  }
}

export function ticketName({ claim, index }: Ticket): string {
  return `${claim.name} ${index}`;
}
