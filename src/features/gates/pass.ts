import type { Escort, Move, Ticket } from '../../server/claim.js';
import type { ClosedGates } from './closed-gates.js';
import type { GateErrand } from './errand.js';
import { type Gate, isRuleGate, isWorkersLimit } from './gate.js';
import type { Limit } from './options.js';

/** One gate's leave for one job. */
export interface Permit extends Gate {
  /** The one that Redis granted it under. */
  readonly limit: Partial<Limit>;
  /** What permits.lua counts it as. */
  readonly id: string;
}

/** The permits that one claimed job holds. Whichever way the job goes, they go back. */
export class Pass implements Escort {
  #hasStarted = false;

  constructor(
    private readonly ticket: Ticket,
    readonly permits: readonly Permit[],
    /** Orders the job in any line that it has to wait in. */
    readonly place: string,
    private readonly nextErrand: (ticket: Ticket) => GateErrand,
    private readonly closed: ClosedGates,
  ) {}

  includes(gate: Gate): boolean {
    return this.permits.some(({ name }) => name === gate.name);
  }

  /** False if the job's gates have changed while it waited, or a deploy has tightened one. */
  covers(gates: readonly Gate[]): boolean {
    return gates.every(({ name, limit: { most = Infinity, per = 0 } = {} }) => {
      const granted = this.permits.find((permit) => permit.name === name)?.limit;
      return granted && (granted.most ?? Infinity) <= most && (granted.per ?? 0) >= per;
    });
  }

  /**
   * A rate's permit is held until Redis hears of the start, and only then does its window begin. So the rate
   * holds for the starts themselves, however long each came after its grant.
   */
  start(): void {
    this.#hasStarted = true;
    for (const permit of this.permits) if (permit.limit.per) this.#return(permit, true);
  }

  end(): void {
    for (const permit of this.permits) if (!permit.limit.per) this.#return(permit, false);
  }

  /** Gives up the permits of a job that will ask for `gates` instead. Leaving a rule behind counts against its rate. */
  exchange(gates: readonly Gate[]): void {
    for (const permit of this.permits)
      this.#return(permit, isRuleGate(permit) && !gates.some(({ name }) => name === permit.name));
    this.ticket.escort = undefined;
  }

  divert(move: Move | undefined): boolean {
    const keepsPlace = this.#hasStarted
      ? !!move?.pauseKey && this.#pauseKey(move.delay ?? 0)
      : move?.to === 'head';
    if (!this.#hasStarted) for (const permit of this.permits) this.#return(permit, false);
    // Anywhere else, it would lose its place to the jobs that are in line behind it.
    if (keepsPlace) this.nextErrand(this.ticket).putBack(this.ticket, this.permits, this.place, move?.json);
    return keepsPlace;
  }

  /** Closes the worker's gates that have a key, or failing that, all of the worker's. Returns whether it closed any. */
  #pauseKey(ms: number): boolean {
    const own = ms > 0 ? this.permits.filter(isWorkersLimit) : [];
    const keyed = own.filter(({ name }) => !name.endsWith('/'));
    for (const { name } of keyed.length > 0 ? keyed : own) {
      this.nextErrand(this.ticket).pauses.push([name, ms]);
      this.closed.add(name, ms);
    }
    return own.length > 0;
  }

  #return({ id }: Permit, wasUsed: boolean): void {
    const { returned, used } = this.nextErrand(this.ticket);
    returned.add(id, 1);
    if (wasUsed) used.add(id, 1);
  }
}
