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
  unsettled: number;

  constructor([name, jobs]: RawClaim) {
    this.name = name.toString();
    const [capsule = '', turn, ...queue] = this.name.split(':');
    this.capsule = capsule;
    this.turn = Number(turn);
    this.queue = queue.join(':');
    this.jobs = jobs;
    this.unsettled = jobs.reduce((count, job) => (job ? count + 1 : count), 0);
  }

  tickets(): Ticket[] {
    const tickets: Ticket[] = [];
    for (let index = 0; index < this.jobs.length; index++) {
      const bytes = this.jobs[index];
      if (bytes) tickets.push({ claim: this, index, bytes });
    }
    return tickets;
  }
}

/** One claimed job. */
export interface Ticket {
  readonly claim: Claim;
  readonly index: number;
  readonly bytes: Buffer;
}

/** Where a claimed job goes next, if it is not done with. */
export interface Move {
  readonly to: 'head' | 'retry' | 'schedule' | 'dead';
  /** In milliseconds, for `retry` and `schedule`. */
  readonly delay?: number;
  /** The job's new JSON. Without it, the job moves byte for byte. */
  readonly json?: string;
}

export const TO_HEAD: Move = { to: 'head' };

/**
 * Moves as scripts take them. Edited jobs are appended to `edits`, to be sent as arguments of their own.
 * The newest goes first, so that among jobs returned to the head of a queue, the oldest ends up in front.
 */
export function encodeMoves(moves: [Ticket, Move][], edits: string[]): object[] {
  return moves
    .toSorted(([a], [b]) => b.claim.turn - a.claim.turn || b.index - a.index)
    .map(([{ claim, index }, { to, delay, json }]) => {
      const edited = json === undefined ? undefined : edits.push(json);
      return { claim: claim.name, index, to, delay, edited };
    });
}
