import type { Tied } from '../../job/payload.js';
import type { Claim, Ticket } from '../../server/claim.js';
import type { Errand } from '../../server/settlement.js';
import type { Task } from '../../server/task.js';
import type { Gate } from './gate.js';
import type { Limit } from './options.js';
import type { Permit } from './pass.js';

/** Jobs of one line that ask to start, in order. */
export interface Ask {
  readonly gates: readonly Gate[];
  readonly tasks: Task[];
  readonly places: string[];
}

/** Lua writes an empty list as an object, so those are left out. */
export interface Answer {
  /** For each ask: how many of its jobs may start. The others are in line. */
  asks?: { granted: number; permits: Permit[] }[];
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

/** All that one turn does at the gates. See errand.lua. */
export class GateErrand implements Errand {
  readonly asks = new Map<string, Ask>();
  readonly pauses: [gate: string, ms: number][] = [];
  /** By `GATE PER`: how many permits come back, and how many of those were used. */
  readonly returns = new Map<string, [count: number, used: number]>();
  readonly newLimits: [family: string, limit: Partial<Limit>][] = [];
  review = false;
  /** Set after Redis has lost writes: every permit that the capsule really holds. */
  recount: Map<string, number> | undefined;
  readonly #putBacks = new Map<string, { permits: readonly Permit[]; jobs: Parking[] }>();

  constructor(readonly answered: (answer: Answer, claims: readonly Claim[]) => void) {}

  putBack(line: string, ticket: Ticket, permits: readonly Permit[], place: string): void {
    const entry = this.#putBacks.get(line) ?? { permits, jobs: [] };
    entry.jobs.push(parking(ticket, place));
    this.#putBacks.set(line, entry);
  }

  request(): unknown {
    const lists = {
      pauses: this.pauses,
      newLimits: this.newLimits,
      returns: Array.from(this.returns, ([permit, counts]) => [permit, ...counts]),
      putBacks: Array.from(this.#putBacks, ([line, { permits, jobs }]) => ({
        line,
        gates: permits.map(offer),
        jobs,
      })),
      asks: Array.from(this.asks, ([line, { gates, tasks, places }]) => {
        return { line, gates, jobs: tasks.map(({ ticket }, n) => parking(ticket, places[n] as string)) };
      }),
    };
    const filled = Object.entries(lists).filter(([, list]) => list.length > 0);
    return {
      ...Object.fromEntries(filled),
      review: this.review,
      recount: this.recount && Object.fromEntries(this.recount),
    };
  }
}

function parking({ claim, index, tied }: Ticket, place: string): Parking {
  return tied ? [claim.name, index, place, tied] : [claim.name, index, place];
}

/** The line may be new, and then Redis has to be told its limits. */
function offer({ name, most, per }: Permit): Gate {
  return { name, limit: most && !name.startsWith('rule:') ? { most, per } : undefined };
}
