import type { Claim, Ticket } from '../../server/claim.js';
import type { Intake } from '../../server/intake.js';
import type { Settlement } from '../../server/settlement.js';
import type { Task } from '../../server/task.js';
import { SECOND } from '../../support/duration.js';
import type { ClosedGates } from './closed-gates.js';
import { Account, type Answer, type Ask, GateErrand, type Limits } from './errand.js';
import { declaredLimit, type Gate, gatesOfLine } from './gate.js';
import { Pass, type Permit } from './pass.js';

/** A line that has to wait costs Redis some twenty microseconds, and a turn should take a few milliseconds at most. */
const MOST_LINES_PER_TURN = 200;
const REVIEW_INTERVAL = 2 * SECOND;

/** Speaks for one capsule at the gates, through its turns, and keeps count of the permits that it holds. */
export class Gatekeeper {
  #account = new Account(undefined);
  /** Those for which the next turn had no room, in order. */
  readonly #overflow: [Task, readonly Gate[], string][] = [];
  #newLimits: Limits | undefined;
  #alarm: NodeJS.Timeout | undefined;
  #reviewDue = 0;

  constructor(
    private readonly intake: Intake,
    private readonly skippedLines: ReadonlySet<string>,
    private readonly closed: ClosedGates,
    private readonly onGranted: (task: Task) => void,
  ) {}

  /** Either the task gets a pass and goes to `onGranted`, or its job waits in line at `place`. */
  ask(task: Task, gates: readonly Gate[], place: string): void {
    if (
      this.#overflow.length > 0 ||
      !this.#errandFor(task.ticket).ask(task, gates, place, MOST_LINES_PER_TURN)
    )
      this.#overflow.push([task, gates, place]);
  }

  setAside(ticket: Ticket, gate: Gate, place: string): void {
    const settlement = this.intake.fetch.settlementFor(ticket);
    if (settlement.forget(ticket)) this.#errandIn(settlement).putBack(ticket, [gate], place);
    this.intake.fetch.pace.finished(0);
  }

  /** Every look takes an errand, since it may bring jobs from a line. */
  beforeLook(settlement: Settlement): void {
    const errand = this.#errandIn(settlement);
    errand.review = performance.now() >= this.#reviewDue;
    if (errand.review) this.#reviewDue = performance.now() + REVIEW_INTERVAL;
    if (this.skippedLines.size > 0) errand.skippedLines = [...this.skippedLines];
    errand.newLimits = this.#newLimits;
    this.#newLimits = undefined;
  }

  /** A turn that returns permits also looks, and so can call the next in line. */
  readonly #errandForPass = (ticket: Ticket): GateErrand => {
    this.intake.fetch.lookSoon();
    return this.#errandFor(ticket);
  };

  #errandFor(ticket: Ticket): GateErrand {
    return this.#errandIn(this.intake.fetch.settlementFor(ticket));
  }

  #errandIn(settlement: Settlement): GateErrand {
    return settlement.errand('gates', this.#newErrand);
  }

  readonly #newErrand = (): GateErrand => {
    const { ledger } = this.intake.fetch;
    // Recovery has freed whatever was held under an earlier lease.
    if (ledger !== this.#account.ledger) this.#account = new Account(ledger);
    return new GateErrand(this.#account, (errand, answer, claims) => this.#receive(errand, answer, claims));
  };

  #receive({ asks }: GateErrand, answer: Answer, claims: readonly Claim[]): void {
    const { granted = [], called = [], limits = {}, alarm, waitingLimits, isRescanning } = answer;
    for (const claim of called.length > 0 ? claims : []) {
      const tickets = claim.tickets.values();
      for (const { line, places } of called.filter(({ line }) => line.startsWith(`${claim.queue} `))) {
        const permits = permitsFrom(gatesOfLine(line), limits, claim);
        for (const place of places) this.#issue(tickets.next().value as Ticket, permits, place);
      }
    }

    const overflow = this.#overflow.splice(0);
    for (const [n, ask] of [...asks.values()].entries()) this.#conclude(ask, granted[n] as number, limits);
    for (const waiting of overflow) this.ask(...waiting);

    if (alarm) this.#setAlarm(alarm.queue, alarm.ms);
    if (waitingLimits) this.#correct(waitingLimits);
    if (isRescanning) this.#reviewDue = 0;
    if (isRescanning || this.#newLimits) this.intake.fetch.lookSoon();
  }

  #conclude({ line, gates, jobs, tasks }: Ask, granted: number, limits: Limits): void {
    const { intake } = this;
    let permits: Permit[] | undefined;
    for (const [position, [, , place]] of jobs.entries()) {
      const task = tasks[position] as Task;
      const isWanted = intake.answered(task);
      if (position < granted) {
        permits ??= permitsFrom(gates, limits, task.ticket.claim);
        this.#issue(task.ticket, permits, place);
        if (isWanted) this.onGranted(task);
        else intake.giveBack(task);
      } else {
        const settlement = intake.fetch.settlementFor(task.ticket);
        settlement.forget(task.ticket);
        // It will park the job again, should Redis have lost this turn.
        this.#errandIn(settlement);
        intake.fetch.pace.finished(0);
      }
    }
    if (granted < jobs.length) this.#account.parked.push({ line, gates, jobs: jobs.slice(granted) });
  }

  #issue(ticket: Ticket, permits: Permit[], place: string): void {
    for (const { id } of permits) this.#account.held.add(id, 1);
    ticket.escort = new Pass(ticket, permits, place, this.#errandForPass, this.closed);
  }

  #setAlarm(queue: string, ms: number): void {
    clearTimeout(this.#alarm);
    // Sweeps look every second, and learn of a later one in time.
    if (ms <= SECOND) this.#alarm = setTimeout(() => this.intake.fetch.hear(queue), ms).unref();
  }

  /** Jobs wait under the limit that they were parked with, until a server with other code corrects it. */
  #correct(waitingLimits: Limits): void {
    for (const [family, { most, per }] of Object.entries(waitingLimits)) {
      const declared = declaredLimit(this.intake.context.registry, family);
      if (declared && (declared.most !== most || declared.per !== per))
        this.#newLimits = { ...this.#newLimits, [family]: declared };
    }
  }
}

function permitsFrom(gates: readonly Gate[], limits: Limits, { capsule }: Claim): Permit[] {
  return gates.map(({ name, family }) => {
    const limit = limits[family] ?? {};
    return { name, family, limit, id: `${name} ${limit.per ?? 0} ${capsule}` };
  });
}
