import { setTimeout as sleep } from 'node:timers/promises';
import type { Rate } from '../../features/rules/rule.js';
import type { JobState } from '../../features/shelves/shelves.js';
import { type Shelf, totalSize } from '../../features/shelves/shelves.js';
import type { Entry, Slice } from '../../features/shelves/slice.js';
import { takeForCall } from '../../features/shelves/take-for-call.js';
import { Walk } from '../../features/shelves/walk.js';
import type { Runtime } from '../../server/runtime.js';
import type { Matcher } from '../search/matcher.js';
import { findShelves } from '../search/shelves.js';
import { enqueues, type Orders } from './orders.js';
import { sift } from './sift.js';

/** At a rate, jobs go in bursts this many milliseconds apart. */
const BURST_INTERVAL = 50;

/** How far an action on all matches has got. `scanned / total` suits a progress bar. */
export interface SweepProgress {
  /** What is being read. */
  readonly state: JobState;
  /** How many jobs have been read, out of about `total`. Removing jobs from a queue reads it twice. */
  readonly scanned: number;
  /** An estimate, since jobs come and go meanwhile. */
  readonly total: number;
  /** How many have had the action. */
  readonly count: number;
}

interface SweepPlan {
  readonly states: readonly JobState[];
  readonly queue: string | undefined;
  readonly matcher: Matcher;
  readonly orders: Orders;
  readonly dryRun: boolean;
  readonly rate?: Rate;
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: SweepProgress) => void;
}

/** Gives one action to every job that matches, once. */
export class Sweep {
  count = 0;
  readonly byState: Partial<Record<JobState, number>> = {};
  readonly skipped = { running: 0, invalid: 0 };
  #scanned = 0;
  #total = 0;
  #nextBurstAt = 0;

  constructor(
    private readonly runtime: Runtime,
    private readonly plan: SweepPlan,
  ) {}

  /** Resolves to false if it was aborted. */
  async run(): Promise<boolean> {
    const { states, queue, dryRun, signal } = this.plan;
    this.#total = totalSize(await findShelves(this.runtime, { states, queue }));
    for (const state of states) {
      // Jobs have moved on while earlier states were swept.
      const shelves = await findShelves(this.runtime, { states: [state], queue });
      if (state !== 'queued' || dryRun) await this.#pickFrom(shelves);
      else for (const shelf of shelves) await this.#siftQueue(shelf);
      if (signal?.aborted) return false;
    }
    return true;
  }

  async #pickFrom(shelves: readonly Shelf[]): Promise<void> {
    const walk = new Walk(this.runtime.connection, shelves);
    for await (const slice of walk) {
      if (this.plan.signal?.aborted) return;
      const chosen = this.#choose(slice);
      this.#report(slice.shelf, slice.members.length, this.plan.dryRun ? chosen.length : 0);
      if (this.plan.dryRun) continue;
      const leaving = new Set(chosen.map(({ at }) => at));
      walk.keptUpTo(slice.members.findLastIndex((_member, at) => !leaving.has(at)));
      await this.#carryOut(slice.shelf, chosen);
    }
  }

  #choose(slice: Slice): Entry[] {
    const { matcher, orders } = this.plan;
    const chosen: Entry[] = [];
    for (const entry of matcher.matchesIn(slice)) {
      if (slice.shelf.state === 'running') this.skipped.running++;
      else if (!entry.job && enqueues(orders.action)) this.skipped.invalid++;
      else if (!orders.hasTouched(entry)) chosen.push(entry);
    }
    return chosen;
  }

  async #carryOut(shelf: Shelf, entries: Entry[]): Promise<void> {
    const { orders, rate, signal } = this.plan;
    const spacing = rate ? rate.per / rate.limit : 0;
    const burst = Math.min(rate?.limit ?? Infinity, Math.ceil(BURST_INTERVAL / spacing));
    while (entries.length > 0) {
      const wait = this.#nextBurstAt - performance.now();
      // An abort ends the wait, and is seen below.
      if (wait > 0) await sleep(Math.ceil(wait), undefined, { signal }).catch(() => {});
      if (signal?.aborted) return;
      const startedAt = performance.now();
      const done = await orders.carryOut(takeForCall(entries, burst));
      this.#nextBurstAt = startedAt + done * spacing;
      this.#report(shelf, 0, done);
    }
  }

  /** Reads it first, so that a queue with no match is never split. */
  async #siftQueue(shelf: Shelf): Promise<void> {
    const { connection } = this.runtime;
    const { matcher, orders, signal } = this.plan;
    let [count, last]: [number, Buffer | undefined] = [0, undefined];
    for await (const slice of new Walk(connection, [shelf])) {
      if (signal?.aborted) return;
      for (const { member } of matcher.matchesIn(slice)) [count, last] = [count + 1, member];
      this.#report(shelf, slice.members.length, 0);
    }
    if (!last) return;
    this.#total += shelf.size;
    const onStep = (examined: number, removed: number) => this.#report(shelf, examined, removed);
    await sift({ connection, shelf, matcher, orders, matches: { count, last }, signal, onStep });
  }

  #report({ state }: Shelf, scanned: number, done: number): void {
    this.#scanned += scanned;
    this.count += done;
    if (done > 0) this.byState[state] = (this.byState[state] ?? 0) + done;
    const total = Math.max(this.#total, this.#scanned);
    this.plan.onProgress?.({ state, scanned: this.#scanned, total, count: this.count });
  }
}
