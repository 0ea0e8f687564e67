import type { Connection } from '../../store/connection.js';
import type { Judge, Verdict } from './judge.js';
import { isOutage, type Lock } from './lock.js';
import readQueue from './lua/read-queue.lua.js';
import readSet from './lua/read-set.lua.js';
import rewrite from './lua/rewrite.lua.js';
import sift from './lua/sift.lua.js';
import { findQueues, mend, queueOf } from './queues.js';
import { type JobState, Leftovers, type Moves } from './tally.js';

export interface Progress {
  /** What is being read. */
  readonly state: JobState;
  readonly queue?: string;
  /** How many of its jobs have been read. */
  readonly examined: number;
  /** In all, since the migration began. */
  readonly moved: number;
}

export interface PassOptions {
  readonly connection: Connection;
  readonly judge: Judge;
  /** Queues to look at even if they are not listed. */
  readonly queues: readonly string[];
  readonly moves: Moves;
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
}

const SETS = { scheduled: 'schedule', retrying: 'retry' } as const;

/** One look at every waiting job. Without a lock it is a dry run, which only counts. */
export class Pass {
  readonly leftovers = new Leftovers();

  constructor(
    private readonly options: PassOptions,
    private readonly lock?: Lock,
  ) {}

  async run(): Promise<void> {
    const { options, lock } = this;
    // Jobs flow from the sets into queues, so in this order one that falls due meanwhile is not missed.
    await this.#rewriteSet('scheduled');
    await this.#rewriteSet('retrying');

    const { filled, split } = await findQueues(options.connection, options.queues);
    if (lock) for (const queue of split) await mend(lock, queue);
    for (const list of lock ? new Set(filled.map(queueOf)) : filled) {
      if (!options.judge.covers(queueOf(list))) continue;
      const needsSifting = await this.#survey(list);
      if (lock && needsSifting) await this.#sift(lock, list);
    }
  }

  async #rewriteSet(state: keyof typeof SETS): Promise<void> {
    const { connection, judge, moves } = this.options;
    let [cursor, examined] = ['', 0];
    while (cursor !== '0' && (await this.#mayGoOn())) {
      const [next, jobs] = await connection.run<[Buffer, Buffer[]]>(readSet, [SETS[state], cursor || '0']);
      const movers = jobs.flatMap((bytes) => {
        const verdict = judge.verdict(bytes);
        this.leftovers.add(verdict);
        return verdict.kind === 'moves' ? { bytes, verdict } : [];
      });
      const args = [SETS[state], ...movers.flatMap(({ bytes, verdict }) => [bytes, verdict.json])];
      const moved = this.lock && args.length > 1 ? pick(movers, await this.lock.step(rewrite, args)) : movers;
      for (const { verdict } of moved) moves.add(state, verdict);

      [cursor, examined] = [String(next), examined + jobs.length];
      this.#report({ state, examined });
    }
  }

  /**
   * Reads a list without touching it, so that a queue with nothing to move is never split. Under the lock
   * it stops at the first job that must move, and resolves to true. It starts from the new end: counted
   * from there, a job's index can only rise, so none is skipped while servers and producers are at work.
   */
  async #survey(list: string): Promise<boolean> {
    const { connection, judge, moves } = this.options;
    const [queue, leftovers] = [queueOf(list), new Leftovers()];
    for (let examined = 0, left = 1; left > 0 && (await this.#mayGoOn()); ) {
      const [size, jobs] = await connection.run<[number, Buffer[]]>(readQueue, [list, 'left', examined]);
      for (const bytes of jobs) {
        const verdict = judge.verdict(bytes, queue);
        if (verdict.kind !== 'moves') leftovers.add(verdict);
        else if (this.lock) return true;
        else moves.add('queued', verdict);
      }
      examined += jobs.length;
      left = size - examined;
      this.#report({ state: 'queued', queue, examined });
    }
    this.leftovers.absorb(leftovers);
    return false;
  }

  /** Splits the queue, and mends it whatever happens. With Redis away, that is left to a server or a rerun. */
  async #sift(lock: Lock, queue: string): Promise<void> {
    try {
      await this.#siftSlices(lock, queue);
    } catch (error) {
      if (!isOutage(error)) await mend(lock, queue);
      throw error;
    }
    await mend(lock, queue);
  }

  /** Takes as many jobs as the queue had at first, so that busy producers cannot keep it going for ever. */
  async #siftSlices(lock: Lock, queue: string): Promise<void> {
    const { connection, judge, moves } = this.options;
    for (let examined = 0, left = Infinity; left > 0 && (await this.#mayGoOn()); ) {
      const [size, jobs] = await connection.run<[number, Buffer[]]>(readQueue, [queue, 'right', 0]);
      const judged = jobs.map((bytes) => ({ bytes, verdict: judge.verdict(bytes, queue) }));
      const args = [queue, ...judged.flatMap(({ bytes, verdict }) => [bytes, ...destination(verdict)])];
      const taken = pick(judged, await lock.step(sift, args));
      for (const { verdict } of taken) {
        if (verdict.kind === 'moves') moves.add('queued', verdict);
        else this.leftovers.add(verdict);
      }
      examined += taken.length;
      left = Math.min(left, size) - taken.length;
      this.#report({ state: 'queued', queue, examined });
    }
  }

  async #mayGoOn(): Promise<boolean> {
    await this.lock?.keep();
    return !this.options.signal?.aborted;
  }

  #report(progress: Omit<Progress, 'moved'>): void {
    if (progress.examined > 0) this.options.onProgress?.({ ...progress, moved: this.options.moves.total });
  }
}

function destination(verdict: Verdict): [queue: string, json: string] {
  return verdict.kind === 'moves' ? [verdict.to, verdict.json] : ['', ''];
}

function pick<T>(items: readonly T[], indexes: readonly number[]): T[] {
  return indexes.map((index) => items[index] as T);
}
