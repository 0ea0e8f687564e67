import type { Tied } from '../../job/payload.js';
import type { Claim, Ticket } from '../../server/claim.js';
import type { Errand } from '../../server/settlement.js';
import type { Task } from '../../server/task.js';
import { type Gate, isRuleGate, lineName } from './gate.js';
import type { Limit } from './options.js';
import type { Permit } from './pass.js';

/** Jobs of one line that ask to start, in order. */
export interface Ask {
  readonly line: string;
  readonly gates: readonly Gate[];
  readonly tasks: Task[];
  readonly places: string[];
}

/** How many of an ask's jobs may start, and what each holds. The others are in line. */
export interface Grant {
  granted: number;
  permits: Permit[];
}

/** Lua writes an empty list as an object, so those are left out. */
export interface Answer {
  asks?: Grant[];
  /** Jobs that left a line in this turn. They come first in their queue's claim, in this order. */
  called?: { queue: string; permits: Permit[]; places: string[] }[];
  /** The next time that a line of this capsule's may move by itself. */
  alarm?: { queue: string; ms: number };
  /** On a review: the limit in force for each family that has jobs waiting. */
  limits?: Record<string, Partial<Limit>>;
  /** A change of limits has not reached every line yet. */
  isRescanning?: boolean;
}

type Parking = [claim: string, index: number, place: string, tied?: Tied];
type Entry = { line: string; gates: readonly Gate[]; jobs: Parking[] };

/** What Redis had acknowledged before it lost some turns. */
export interface Amends {
  /** Every permit that the capsule holds, by `GATE PER`. */
  readonly held: ReadonlyMap<string, number>;
  /** The jobs that the last turn parked. Redis may have them as claimed again, and this turn ends that claim. */
  readonly parked: readonly Ask[];
}

/** All that one turn does at the gates. See errand.lua. */
export class GateErrand implements Errand {
  readonly asks = new Map<string, Ask>();
  readonly pauses: [gate: string, ms: number][] = [];
  /** By `GATE PER`: how many permits come back, and how many of those were used. */
  readonly returns = new Map<string, [count: number, used: number]>();
  readonly newLimits: [family: string, limit: Partial<Limit>][] = [];
  review = false;
  readonly #putBacks = new Map<string, Entry>();

  constructor(
    private readonly amends: () => Amends | undefined,
    readonly answered: (answer: Answer, claims: readonly Claim[]) => void,
  ) {}

  putBack(ticket: Ticket, permits: readonly Permit[], place: string): void {
    const line = lineName(ticket.claim.queue, permits);
    const entry = this.#putBacks.get(line) ?? { line, gates: permits.map(offer), jobs: [] };
    entry.jobs.push(parking(ticket, place));
    this.#putBacks.set(line, entry);
  }

  request(): unknown {
    const amends = this.amends();
    const lists = {
      pauses: this.pauses,
      newLimits: this.newLimits,
      returns: Array.from(this.returns, ([permit, counts]) => [permit, ...counts]),
      putBacks: [...this.#putBacks.values(), ...(amends?.parked.map(entryOf) ?? [])],
      asks: Array.from(this.asks.values(), entryOf),
    };
    const request: Record<string, unknown> = {
      review: this.review,
      recount: amends && Object.fromEntries(amends.held),
    };
    for (const [name, list] of Object.entries(lists)) if (list.length > 0) request[name] = list;
    return request;
  }

  skipIf(request: Record<string, unknown>): ['EXISTS', string, string] | undefined {
    return Object.values(request).some(Boolean) ? undefined : ['EXISTS', 'gated', '0'];
  }
}

function entryOf({ line, gates, tasks, places }: Ask): Entry {
  return { line, gates, jobs: tasks.map(({ ticket }, n) => parking(ticket, places[n] as string)) };
}

function parking({ claim, index, tied }: Ticket, place: string): Parking {
  return tied ? [claim.name, index, place, tied] : [claim.name, index, place];
}

/** The line may be new, and then Redis has to be told its limits. */
function offer(permit: Permit): Gate {
  const { name, most, per } = permit;
  return { name, limit: most && !isRuleGate(permit) ? { most, per } : undefined };
}
