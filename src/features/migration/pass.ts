import type { Connection } from '../../store/connection.js';
import { editLines, scanLines } from '../gates/lines.js';
import type { Judge, Verdict } from './judge.js';
import { isOutage, type Lock } from './lock.js';
import readQueue from './lua/read-queue.lua.js';
import rewrite from './lua/rewrite.lua.js';
import sift from './lua/sift.lua.js';
import { findQueues, mend, queueOf } from './queues.js';
import { SETS, scanList, scanSet } from './scan.js';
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

/** One look at every waiting job. Without a lock it is a dry run, which only counts. */
export class Pass {
  readonly leftovers = new Leftovers();

  constructor(
    private readonly options: PassOptions,
    private readonly lock?: Lock,
  ) {}

  async run(): Promise<void> {
    // Jobs flow from the sets into queues and on into lines, so in this order one that moves on is not missed.
    await this.#rewriteSet('scheduled');
    await this.#rewriteSet('retrying');
    await this.moveDueJobs();
  }

  /** Leaves out the scheduled and the retrying. */
  async moveDueJobs(): Promise<void> {
    const { options, lock } = this;
    const { filled, split } = await findQueues(options.connection, options.queues);
    if (lock) for (const queue of split) await mend(lock, queue);
    for (const list of lock ? new Set(filled.map(queueOf)) : filled) {
      if (!options.judge.covers(queueOf(list))) continue;
      const needsSifting = await this.#survey(list);
      if (lock && needsSifting) await this.#sift(lock, list);
    }
    await this.#moveWaiting();
  }

  /** A job goes to its new queue's line at the same gates, and keeps its place. */
  async #moveWaiting(): Promise<void> {
    const { connection, judge, moves } = this.options;
    let examined = 0;
    for await (const jobs of scanLines(connection, (queue) => judge.covers(queue))) {
      if (!(await this.#mayGoOn())) return;
      const movers = jobs.flatMap((job) => {
        const verdict = judge.verdict(job.bytes, job.queue);
        this.leftovers.add(verdict);
        return verdict.kind === 'moves' ? { job, move: verdict } : [];
      });
      for (const { move } of this.lock ? await editLines(connection, movers) : movers)
        moves.add('waiting', move);
      examined += jobs.length;
      this.#report({ state: 'waiting', examined });
    }
  }

  async #rewriteSet(state: keyof typeof SETS): Promise<void> {
    const { connection, judge, moves } = this.options;
    let examined = 0;
    for await (const jobs of scanSet(connection, state)) {
      if (!(await this.#mayGoOn())) return;
      const movers = jobs.flatMap((bytes) => {
        const verdict = judge.verdict(bytes);
        this.leftovers.add(verdict);
        return verdict.kind === 'moves' ? { bytes, verdict } : [];
      });
      const args = [SETS[state], ...movers.flatMap(({ bytes, verdict }) => [bytes, verdict.json])];
      const moved = this.lock && args.length > 1 ? pick(movers, await this.lock.step(rewrite, args)) : movers;
      for (const { verdict } of moved) moves.add(state, verdict);

      examined += jobs.length;
      this.#report({ state, examined });
    }
  }

  /**
   * Reads a list without touching it, so that a queue with nothing to move is never split. Under the lock
   * it stops at the first job that must move, and resolves to true.
   */
  async #survey(list: string): Promise<boolean> {
    const { connection, judge, moves } = this.options;
    const [queue, leftovers] = [queueOf(list), new Leftovers()];
    let examined = 0;
    for await (const jobs of scanList(connection, list)) {
      if (!(await this.#mayGoOn())) break;
      for (const bytes of jobs) {
        const verdict = judge.verdict(bytes, queue);
        if (verdict.kind !== 'moves') leftovers.add(verdict);
        else if (this.lock) return true;
        else moves.add('queued', verdict);
      }
      examined += jobs.length;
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
