import type { Escort, Move, Ticket } from '../../server/claim.js';
import { type Task, whenEnded } from '../../server/task.js';
import type { Gate } from './gate.js';
import type { Gatekeeper } from './gatekeeper.js';

/** One gate's leave for one job, with the limit that Redis granted it under. No `most` means no limit. */
export interface Permit {
  readonly name: string;
  readonly most?: number;
  readonly per?: number;
}

/** The permits that one claimed job holds. Whichever way the job goes, they go back. */
export class Pass implements Escort {
  #hasStarted = false;

  constructor(
    private readonly keeper: Gatekeeper,
    private readonly ticket: Ticket,
    readonly permits: readonly Permit[],
    /** Orders the job in any line that it has to wait in. */
    readonly place: string,
  ) {}

  includes(gateName: string): boolean {
    return this.permits.some(({ name }) => name === gateName);
  }

  /** False if the job's gates have changed while it waited, or a deploy has tightened one. */
  covers(gates: readonly Gate[]): boolean {
    return gates.every(({ name, limit }) => {
      const permit = this.permits.find((held) => held.name === name);
      if (!permit || !limit) return permit !== undefined;
      return (permit.most ?? Infinity) <= limit.most && (permit.per ?? 0) >= (limit.per ?? 0);
    });
  }

  /**
   * A rate's permit is held until Redis hears of the start, and only then does its window begin. So the rate
   * holds for the starts themselves, however long each came after its grant.
   */
  start(task: Task): void {
    this.#hasStarted = true;
    for (const permit of this.permits) if (permit.per) this.keeper.returnPermit(this.ticket, permit, true);
    if (this.permits.every(({ per }) => per)) return;
    whenEnded(task, () => {
      for (const permit of this.permits)
        if (!permit.per) this.keeper.returnPermit(this.ticket, permit, false);
    });
  }

  /** Gives up the permits of a job that will ask for `gates` instead. It has used those that it needs no more. */
  exchange(gates: readonly Gate[]): void {
    for (const permit of this.permits) {
      this.keeper.returnPermit(this.ticket, permit, !gates.some(({ name }) => name === permit.name));
    }
    this.ticket.escort = undefined;
  }

  divert(move: Move | undefined): boolean {
    if (this.#hasStarted) {
      if (move?.pauseKey) this.keeper.pause(this.ticket, this.#ownKeys(), move.delay ?? 0);
      return false;
    }
    for (const permit of this.permits) this.keeper.returnPermit(this.ticket, permit, false);
    // At the head of its queue, it would lose its place to the jobs that are in line behind it.
    if (move?.to === 'head') this.keeper.putBack(this.ticket, this.permits, this.place);
    return move?.to === 'head';
  }

  /** The worker's gates that have a key, or failing that, all of the worker's. */
  #ownKeys(): string[] {
    const own = this.permits.map(({ name }) => name).filter((name) => !name.startsWith('rule:'));
    const keyed = own.filter((name) => !name.endsWith('/'));
    return keyed.length > 0 ? keyed : own;
  }
}
