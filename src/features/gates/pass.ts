import type { Escort, Move, Ticket } from '../../server/claim.js';
import { type Task, whenEnded } from '../../server/task.js';
import { type Gate, isRuleGate } from './gate.js';
import type { Gatekeeper } from './gatekeeper.js';

/** One gate's leave for one job, with the limit that Redis granted it under. No `most` means no limit. */
export interface Permit {
  readonly name: string;
  readonly most?: number;
  readonly per?: number;
}

export function permitKey({ name, per = 0 }: Permit): string {
  return `${name} ${per}`;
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

  /** Gives up the permits of a job that will ask for `gates` instead. Leaving a rule behind counts against its rate. */
  exchange(gates: readonly Gate[]): void {
    for (const permit of this.permits) {
      const wasUsed = isRuleGate(permit) && !gates.some(({ name }) => name === permit.name);
      this.keeper.returnPermit(this.ticket, permit, wasUsed);
    }
    this.ticket.escort = undefined;
  }

  divert(move: Move | undefined): boolean {
    if (this.#hasStarted) return false;
    for (const permit of this.permits) this.keeper.returnPermit(this.ticket, permit, false);
    // At the head of its queue, it would lose its place to the jobs that are in line behind it.
    if (move?.to === 'head') this.keeper.putBack(this.ticket, this.permits, this.place);
    return move?.to === 'head';
  }

  /** Closes the worker's gates that have a key, or failing that, all of the worker's. */
  pauseKey(ms: number): boolean {
    const own = this.permits.filter((permit) => !isRuleGate(permit)).map(({ name }) => name);
    const keyed = own.filter((name) => !name.endsWith('/'));
    this.keeper.pause(this.ticket, keyed.length > 0 ? keyed : own, ms);
    return own.length > 0;
  }
}
