import type { Connection } from '../../store/connection.js';
import { scan } from '../../store/scan.js';
import { editWaiting } from '../shelves/edit-waiting.js';
import { findQueues } from '../shelves/queues.js';
import { listShelves, type Shelf } from '../shelves/shelves.js';
import { takeForCall } from '../shelves/take-for-call.js';
import { Walk } from '../shelves/walk.js';
import type { Judge, Verdict } from './judge.js';
import type { Lock } from './lock.js';
import readSet from './lua/read-set.lua.js';
import rewrite from './lua/rewrite.lua.js';
import sift from './lua/sift.lua.js';
import { mend, readOldest, whileSplit } from './split.js';
import { Leftovers, type Moves, type PendingState } from './tally.js';

const SETS = { scheduled: 'schedule', retrying: 'retry' } as const;

/** How far a migration has got. */
export interface Progress {
  /** What is being read. */
  readonly state: PendingState;
  /** Given for queued jobs. */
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
    const { lock } = this;
    // Jobs flow from the sets into queues and on into lines, so in this order one that moves on is not missed.
    if (lock) {
      await this.#rewriteSet(lock, 'scheduled');
      await this.#rewriteSet(lock, 'retrying');
      return this.moveDueJobs(lock);
    }
    for (const state of ['scheduled', 'retrying', 'queued', 'waiting'] as const)
      for (const shelves of groups(state, await this.#shelves(state))) await this.#survey(state, shelves);
  }

  /** Leaves out the scheduled and the retrying. */
  async moveDueJobs(lock: Lock): Promise<void> {
    for (const queue of (await findQueues(this.options.connection)).split) await mend(lock, queue);
    for (const shelf of await this.#shelves('queued')) {
      if (await this.#survey('queued', [shelf]))
        await whileSplit(lock, shelf.name, () => this.#siftSlices(lock, shelf.name));
    }
    await this.#moveWaiting();
  }

  async #shelves(state: PendingState): Promise<Shelf[]> {
    const { connection, judge, queues } = this.options;
    const shelves = await listShelves(connection, { states: [state], unlisted: queues });
    return shelves.filter(({ queue }) => queue === undefined || judge.covers(queue));
  }

  /** A job goes to its new queue's line at the same gates, and keeps its place. */
  async #moveWaiting(): Promise<void> {
    const { connection, judge, moves } = this.options;
    const decide = (bytes: Buffer, queue: string) => {
      const verdict = judge.verdict(bytes, queue);
      this.leftovers.add(verdict);
      return verdict.kind === 'moves' ? { move: verdict } : undefined;
    };
    if (!(await this.#mayGoOn())) return;
    for await (const { examined, made } of editWaiting(connection, await this.#shelves('waiting'), decide)) {
      for (const { move } of made) moves.add('waiting', move);
      this.#report({ state: 'waiting', examined });
      if (!(await this.#mayGoOn())) return;
    }
  }

  /** A `Walk` would lose its place, since rewriting jobs that are due at the same time changes their order. */
  async #rewriteSet(lock: Lock, state: keyof typeof SETS): Promise<void> {
    const { connection, judge, moves } = this.options;
    let examined = 0;
    for await (const jobs of scan(connection, readSet, [SETS[state]])) {
      if (!(await this.#mayGoOn())) return;
      const movers = jobs.flatMap((member) => {
        const verdict = judge.verdict(member);
        this.leftovers.add(verdict);
        return verdict.kind === 'moves' ? { member, verdict } : [];
      });
      while (movers.length > 0) {
        const some = takeForCall(movers);
        const args = [SETS[state], ...some.flatMap(({ member, verdict }) => [member, verdict.json])];
        for (const { verdict } of pick(some, await lock.step(rewrite, args))) moves.add(state, verdict);
      }

      examined += jobs.length;
      this.#report({ state, examined });
    }
  }

  /**
   * Reads shelves without touching them, so that a queue with nothing to move is never split. Under the lock
   * it stops at the first job that must move, and resolves to true.
   */
  async #survey(state: PendingState, shelves: readonly Shelf[]): Promise<boolean> {
    const { connection, judge, moves } = this.options;
    const leftovers = new Leftovers();
    let examined = 0;
    for await (const slice of new Walk(connection, shelves)) {
      if (!(await this.#mayGoOn())) break;
      const { queue } = slice.shelf;
      for (const at of slice.members.keys()) {
        const verdict = judge.verdict(slice.bytes(at), queue);
        if (verdict.kind !== 'moves') leftovers.add(verdict);
        else if (this.lock) return true;
        else moves.add(state, verdict);
      }
      examined += slice.members.length;
      this.#report({ state, queue: state === 'queued' ? queue : undefined, examined });
    }
    this.leftovers.absorb(leftovers);
    return false;
  }

  /** Takes as many jobs as the queue had at first, so that busy producers cannot keep it going for ever. */
  async #siftSlices(lock: Lock, queue: string): Promise<void> {
    const { connection, judge, moves } = this.options;
    for (let examined = 0, left = Infinity; left > 0 && (await this.#mayGoOn()); ) {
      const [size, jobs] = await readOldest(connection, queue);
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

/** Progress is told of each queue, and of all the lines together. */
function groups(state: PendingState, shelves: Shelf[]): Shelf[][] {
  return state === 'queued' ? shelves.map((shelf) => [shelf]) : [shelves];
}

function destination(verdict: Verdict): [queue: string, json: string] {
  return verdict.kind === 'moves' ? [verdict.to, verdict.json] : ['', ''];
}

function pick<T>(items: readonly T[], indexes: readonly number[]): T[] {
  return indexes.map((index) => items[index] as T);
}
