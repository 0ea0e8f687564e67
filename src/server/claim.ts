import { replaceMembers } from '../job/json-text.js';
import type { Tied } from '../job/payload.js';
import type { Deferred } from '../support/deferred.js';

/** A claim as scripts return it: its name, and its jobs with null for those that are settled. */
export type RawClaim = [name: Buffer, jobs: (Buffer | null)[]];

/** The jobs that one turn took from one queue. Redis keeps the same list until all of them are settled. */
export class Claim {
  readonly name: string;
  readonly capsule: string;
  readonly turn: number;
  readonly queue: string;
  /** A job's place becomes null once Redis has acknowledged its outcome. */
  readonly jobs: (Buffer | null)[];
  /** Those that it had when it was read. */
  readonly tickets: Ticket[] = [];
  unsettled: number;
  /** When Redis made it, in microseconds, which orders it among the claims of all processes. */
  time = 0;
  /** The ledger that it was made under. */
  holder: object | undefined;

  constructor([name, jobs]: RawClaim) {
    this.name = name.toString();
    const [capsule = '', turn, ...queue] = this.name.split(':');
    this.capsule = capsule;
    this.turn = Number(turn);
    this.queue = queue.join(':');
    this.jobs = jobs;
    for (let index = 0; index < jobs.length; index++) {
      const bytes = jobs[index];
      if (bytes)
        this.tickets.push({
          claim: this,
          index,
          bytes,
          tied: undefined,
          escort: undefined,
          amendments: undefined,
          isSettled: false,
          onSettled: undefined,
        });
    }
    this.unsettled = this.tickets.length;
  }
}

/** One claimed job. */
export interface Ticket {
  readonly claim: Claim;
  readonly index: number;
  readonly bytes: Buffer;
  /** Set when the job is parsed, if it has ties. */
  tied: Tied | undefined;
  escort: Escort | undefined;
  amendments: Amendments | undefined;
  /** Its outcome is on its way to Redis, or there. */
  isSettled: boolean;
  onSettled: (() => void) | undefined;
  /** Set if Redis has refused its move. Resolves to whether a later try made it. */
  lateMove?: Deferred<boolean>;
}

/**
 * New JSON for some fields of a claimed job. Redis keeps it beside the claim, and it goes into the job when that
 * moves, so a large job can be amended often.
 */
export type Amendments = Readonly<Record<string, string>>;

/** `json` is the job as edited, if it has been. Undefined if it has been neither edited nor amended. */
export function amended({ bytes, amendments }: Ticket, json?: string): string | undefined {
  return amendments ? replaceMembers(json ?? bytes.toString(), amendments) : json;
}

/** Goes along with a ticket for which a feature holds something in Redis. */
export interface Escort {
  /** The job's run begins. */
  start(): void;
  /** Its code has stopped running, which can be after it was settled. */
  end(): void;
  /** The ticket is being settled. Returns true if it has put the job somewhere itself, instead of `move`. */
  divert(move: Move | undefined): boolean;
}

/** Where a claimed job goes next, unless it has succeeded. */
export interface Move {
  /** The last two are nowhere: it failed and is not kept, or someone did not want it run. */
  readonly to: 'head' | 'tail' | 'retry' | 'schedule' | 'dead' | 'discarded' | 'dropped';
  /** For `head` and `tail`. Default: the one that it came from. */
  readonly queue?: string;
  /** In milliseconds, for `retry` and `schedule`. */
  readonly delay?: number;
  /** For `schedule`: the jobs that share its limits are to wait as long. */
  readonly pauseKey?: boolean;
  /** The job's new JSON. Without it, the job moves byte for byte. */
  readonly json?: string;
}

export const TO_HEAD: Move = { to: 'head' };

/**
 * Moves as scripts take them. Edited jobs are appended to `edits`, to be sent as arguments of their own.
 * They are sorted so that jobs keep their order, at whichever end of a queue they are put.
 */
export function encodeMoves(moves: [Ticket, Move][], edits: string[]): object[] {
  const oldestFirst = moves.toSorted(([a], [b]) => a.claim.turn - b.claim.turn || a.index - b.index);
  const toHead = oldestFirst.filter(([, { to }]) => to === 'head').reverse();
  return [...toHead, ...oldestFirst.filter(([, { to }]) => to !== 'head')].map(([ticket, move]) => {
    const { to, queue, delay } = move;
    const json = amended(ticket, move.json);
    const edited = json === undefined ? undefined : edits.push(json);
    return { claim: ticket.claim.name, index: ticket.index, tied: ticket.tied, to, queue, delay, edited };
  });
}
