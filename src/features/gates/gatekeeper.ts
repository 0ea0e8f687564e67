import type { Claim, Ticket } from '../../server/claim.js';
import type { Intake } from '../../server/intake.js';
import type { Settlement } from '../../server/settlement.js';
import type { Task } from '../../server/task.js';
import { SECOND } from '../../support/duration.js';
import { type Answer, GateErrand } from './errand.js';
import { declaredLimit, type Gate, lineName } from './gate.js';
import { Pass, type Permit } from './pass.js';

/** Each line costs Redis some twenty microseconds, and a turn should take a few milliseconds at most. */
const MOST_LINES_PER_TURN = 200;
const REVIEW_INTERVAL = 2 * SECOND;

/** Speaks for one capsule at the gates, through its turns, and keeps count of the permits that it holds. */
export class Gatekeeper {
  /** By `GATE PER`. */
  #held = new Map<string, number>();
  #holder: object | undefined;
  /** Those for which the next turn had no room, in order. */
  #overflow: [Task, readonly Gate[], string][] = [];
  readonly #newLimits: GateErrand['newLimits'] = [];
  #alarm: NodeJS.Timeout | undefined;
  #reviewDue = 0;
  #rewinds = 0;

  constructor(
    private readonly intake: Intake,
    private readonly onGranted: (task: Task) => void,
  ) {}

  /** Either the task gets a pass and goes to `onGranted`, or its job waits in line at `place`. */
  ask(task: Task, gates: readonly Gate[], place: string): void {
    const { asks } = this.#errandFor(task.ticket);
    const line = lineName(task.ticket.claim.queue, gates);
    const ask = asks.get(line) ?? { gates, tasks: [], places: [] };
    if (ask.tasks.length === 0 && asks.size >= MOST_LINES_PER_TURN) {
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
    if (ticket.claim.holder === this.#holder) this.#count(key, -1);
    // The same turn can then call the next in line.
    this.intake.fetch.lookSoon();
  }

  putBack(ticket: Ticket, permits: readonly Permit[], place: string): void {
    this.#errandFor(ticket).putBack(lineName(ticket.claim.queue, permits), ticket, permits, place);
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
    if (this.#rewinds !== this.intake.fetch.rewinds) errand.recount = new Map(this.#held);
    this.#rewinds = this.intake.fetch.rewinds;
  }

  #errandFor(ticket: Ticket): GateErrand {
    return this.#errandIn(this.intake.fetch.settlementFor(ticket));
  }

  #errandIn(settlement: Settlement): GateErrand {
    return settlement.errand('gates', () => {
      const errand: GateErrand = new GateErrand((answer, claims) => this.#receive(errand, answer, claims));
      return errand;
    });
  }

  #receive(
    errand: GateErrand,
    { asks = [], called = [], alarm, limits, isRescanning }: Answer,
    claims: readonly Claim[],
  ): void {
    const { intake } = this;
    for (const claim of called.length > 0 ? claims : []) {
      const tickets = claim.tickets.values();
      for (const { permits, places } of called.filter(({ queue }) => queue === claim.queue)) {
        for (const place of places) this.#issue(tickets.next().value as Ticket, permits, place);
      }
    }

    const overflow = this.#overflow.splice(0);
    for (const [n, { tasks, places }] of [...errand.asks.values()].entries()) {
      const { granted, permits } = asks[n] as Required<Answer>['asks'][number];
      for (const [position, task] of tasks.entries()) {
        const isWanted = intake.answered(task);
        if (position >= granted) {
          intake.fetch.settlementFor(task.ticket).forget(task.ticket);
          intake.fetch.pace.finished(0);
          continue;
        }
        this.#issue(task.ticket, permits, places[position] as string);
        if (isWanted) this.onGranted(task);
        else intake.giveBack(task);
      }
    }
    for (const waiting of overflow) this.ask(...waiting);

    if (alarm) this.#setAlarm(alarm.queue, alarm.ms);
    if (limits) this.#compare(limits);
    if (isRescanning) this.#reviewSoon();
  }

  #issue(ticket: Ticket, permits: Permit[], place: string): void {
    // Recovery has freed whatever was held under an earlier lease.
    if (ticket.claim.holder !== this.#holder) [this.#holder, this.#held] = [ticket.claim.holder, new Map()];
    for (const permit of permits) this.#count(permitKey(permit), 1);
    ticket.escort = new Pass(this, ticket, permits, place);
  }

  #count(key: string, change: number): void {
    const count = (this.#held.get(key) ?? 0) + change;
    if (count > 0) this.#held.set(key, count);
    else this.#held.delete(key);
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

function permitKey({ name, per = 0 }: Permit): string {
  return `${name} ${per}`;
}
