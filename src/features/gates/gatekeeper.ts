import type { Claim, Ticket } from '../../server/claim.js';
import type { Intake } from '../../server/intake.js';
import type { Settlement } from '../../server/settlement.js';
import type { Task } from '../../server/task.js';
import { SECOND } from '../../support/duration.js';
import { Account } from './account.js';
import { type Answer, type Ask, GateErrand, type Grant } from './errand.js';
import { declaredLimit, type Gate, lineName } from './gate.js';
import { Pass, type Permit, permitKey } from './pass.js';

/** Each line costs Redis some twenty microseconds, and a turn should take a few milliseconds at most. */
const MOST_LINES_PER_TURN = 200;
const REVIEW_INTERVAL = 2 * SECOND;

/** Speaks for one capsule at the gates, through its turns, and keeps count of the permits that it holds. */
export class Gatekeeper {
  #account = new Account(undefined);
  /** Those for which the next turn had no room, in order. */
  #overflow: [Task, readonly Gate[], string][] = [];
  readonly #newLimits: GateErrand['newLimits'] = [];
  #alarm: NodeJS.Timeout | undefined;
  #reviewDue = 0;

  constructor(
    private readonly intake: Intake,
    private readonly onGranted: (task: Task) => void,
  ) {}

  /** Either the task gets a pass and goes to `onGranted`, or its job waits in line at `place`. */
  ask(task: Task, gates: readonly Gate[], place: string): void {
    const { asks } = this.#errandFor(task.ticket);
    const line = lineName(task.ticket.claim.queue, gates);
    const ask = asks.get(line) ?? { line, gates, tasks: [], places: [] };
    if (this.#overflow.length > 0 || (ask.tasks.length === 0 && asks.size >= MOST_LINES_PER_TURN)) {
      this.#overflow.push([task, gates, place]);
      return;
    }
    asks.set(line, ask);
    ask.tasks.push(task);
    ask.places.push(place);
  }

  returnPermit(ticket: Ticket, permit: Permit, wasUsed: boolean): void {
    const { returns } = this.#errandFor(ticket);
    const key = permitKey(permit);
    const [count, used] = returns.get(key) ?? [0, 0];
    returns.set(key, [count + 1, used + Number(wasUsed)]);
    // The same turn can then call the next in line.
    this.intake.fetch.lookSoon();
  }

  putBack(ticket: Ticket, permits: readonly Permit[], place: string): void {
    this.#errandFor(ticket).putBack(ticket, permits, place);
  }

  pause(ticket: Ticket, gates: readonly string[], ms: number): void {
    if (ms > 0) for (const gate of gates) this.#errandFor(ticket).pauses.push([gate, ms]);
  }

  /** Every look takes an errand, since it may bring jobs from a line. */
  beforeLook(settlement: Settlement): void {
    const errand = this.#errandIn(settlement);
    errand.review = performance.now() >= this.#reviewDue;
    if (errand.review) this.#reviewDue = performance.now() + REVIEW_INTERVAL;
    errand.newLimits.push(...this.#newLimits.splice(0));
  }

  #errandFor(ticket: Ticket): GateErrand {
    return this.#errandIn(this.intake.fetch.settlementFor(ticket));
  }

  #errandIn(settlement: Settlement): GateErrand {
    return settlement.errand('gates', () => {
      const errand: GateErrand = new GateErrand(
        () => this.#currentAccount().amends(),
        (answer, claims) => this.#receive(errand, answer, claims),
      );
      return errand;
    });
  }

  #receive(
    errand: GateErrand,
    { asks = [], called = [], alarm, limits, isRescanning }: Answer,
    claims: readonly Claim[],
  ): void {
    this.#account.settle(errand.returns);
    for (const claim of called.length > 0 ? claims : []) {
      const tickets = claim.tickets.values();
      for (const { permits, places } of called.filter(({ queue }) => queue === claim.queue)) {
        for (const place of places) this.#issue(tickets.next().value as Ticket, permits, place);
      }
    }

    const overflow = this.#overflow.splice(0);
    for (const [n, ask] of [...errand.asks.values()].entries()) this.#conclude(ask, asks[n] as Grant);
    for (const waiting of overflow) this.ask(...waiting);

    if (alarm) this.#setAlarm(alarm.queue, alarm.ms);
    if (limits) this.#compare(limits);
    if (isRescanning) this.#reviewSoon();
  }

  #conclude(ask: Ask, { granted, permits }: Grant): void {
    const { intake } = this;
    const { tasks, places } = ask;
    for (const [position, task] of tasks.entries()) {
      const isWanted = intake.answered(task);
      if (position < granted) {
        this.#issue(task.ticket, permits, places[position] as string);
        if (isWanted) this.onGranted(task);
        else intake.giveBack(task);
      } else {
        const settlement = intake.fetch.settlementFor(task.ticket);
        settlement.forget(task.ticket);
        this.#errandIn(settlement);
        intake.fetch.pace.finished(0);
      }
    }
    if (granted < tasks.length)
      this.#account.parked.push({ ...ask, tasks: tasks.slice(granted), places: places.slice(granted) });
  }

  #issue(ticket: Ticket, permits: Permit[], place: string): void {
    for (const permit of permits) this.#account.count(permitKey(permit), 1);
    ticket.escort = new Pass(this, ticket, permits, place);
  }

  /** Recovery has freed whatever was held under an earlier lease. */
  #currentAccount(): Account {
    const { ledger } = this.intake.fetch;
    if (ledger !== this.#account.ledger) this.#account = new Account(ledger);
    return this.#account;
  }

  #setAlarm(queue: string, ms: number): void {
    clearTimeout(this.#alarm);
    // Sweeps look every second, and learn of a later one in time.
    if (ms <= SECOND) this.#alarm = setTimeout(() => this.intake.fetch.hear(queue), ms).unref();
  }

  /** Jobs wait under the limit that they were parked with, until a server with other code corrects it. */
  #compare(inForce: Required<Answer>['limits']): void {
    for (const [family, { most, per }] of Object.entries(inForce)) {
      const declared = declaredLimit(this.intake.context.registry, family);
      if (declared === undefined || (declared?.most === most && declared?.per === per)) continue;
      this.#newLimits.push([family, declared ?? {}]);
      this.intake.fetch.lookSoon();
    }
  }

  #reviewSoon(): void {
    this.#reviewDue = 0;
    this.intake.fetch.lookSoon();
  }
}
