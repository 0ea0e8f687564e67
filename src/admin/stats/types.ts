import type { Demand } from '../../features/statistics/overdue.js';
import type { Timings } from '../../features/statistics/tally.js';
import type { Urgency } from '../../routing/attributes.js';
import type { Duration } from '../../support/duration.js';

/** How much `stats()` takes in. */
export interface StatsOptions {
  /** How far back counts and percentiles look, from `'1m'` to `'24h'`. Default: `'5m'`. */
  window?: Duration;
}

/** How the whole system is doing. Times and durations are in milliseconds. */
export interface Stats {
  /** When it was read, by Redis's clock. */
  readonly at: number;
  /** The start of the window: of a whole minute, or of a whole hour if it is over ten minutes long. */
  readonly since: number;
  /** Too many jobs are queued to read them all, so some workers' `enqueued` and `oldestWait` are estimates from a sample. */
  readonly sampled: boolean;
  /** Across all queues. `totals()` reads these alone, for far less. */
  readonly totals: Totals;
  /** Those with jobs, workers or recent attempts. Worst first: unserved, then by wait against target. */
  readonly queues: readonly QueueStats[];
  /** By name. */
  readonly workers: readonly WorkerStats[];
}

/** Counts across all queues and processes. */
export interface Totals {
  /** Attempts ever, the failed ones included. */
  readonly processed: number;
  /** Attempts ever, not jobs: one that fails three times counts thrice. */
  readonly failed: number;
  /** Jobs that were dropped for having waited longer than their `expiresIn`. */
  readonly expired: number;
  /** In queues, waiting for a server. */
  readonly enqueued: number;
  /** Waiting for their time, from `performIn`, `performAt` or `RetryLater`. */
  readonly scheduled: number;
  /** Waiting for another attempt, or for a server that knows their worker. */
  readonly retrying: number;
  /** Failed for good, and kept for an operator to retry or delete. */
  readonly dead: number;
  /** Waiting at a limit, a hold or a throttle. */
  readonly gated: number;
  /** Held by our servers at this moment: running, about to start, or awaiting recovery from a crash. */
  readonly claimed: number;
  /** As of each process's last heartbeat, Ruby's included. */
  readonly running: number;
  /** How many jobs the processes that are not quiet can run at once. */
  readonly slots: number;
  /** The live servers, quiet ones and Ruby's included. */
  readonly processes: number;
}

/** The attempts that ended in the window. */
export interface Attempts {
  /** The failed ones included. */
  readonly processed: number;
  /** Attempts, not jobs: one that fails three times counts thrice. */
  readonly failed: number;
  /** Jobs that were dropped for having waited longer than their `expiresIn`. */
  readonly expired: number;
  /** From 0 to 1, or null with no attempts. */
  readonly failureRate: number | null;
  /** From entering the queue to the start, time at gates included. Null with no attempts. */
  readonly wait: Timings | null;
  /** From the start to the end of an attempt. Null with no attempts. */
  readonly runTime: Timings | null;
}

/** How one queue is doing. Alert on `isLate` and `isUnserved`. Durations are in milliseconds. */
export interface QueueStats extends Demand, Attempts {
  /** For the `queue` of a filter, a rule or `history()`. */
  readonly name: string;
  /** That of the most urgent worker that is routed to it. */
  readonly urgency: Urgency;
  /** The longest that a job should wait. Null if all its workers are throttled. */
  readonly waitTarget: number | null;
  /** `oldestWait`, which takes in the `overdue` jobs, is over `waitTarget`. */
  readonly isLate: boolean;
  /** It has jobs, and no process takes from it. */
  readonly isUnserved: boolean;
  /** Over the last 30 seconds. Null until a server has been up for two heartbeats. */
  readonly inPerSecond: number | null;
  /** Attempts that ended, over the same time. Below `inPerSecond`, the backlog grows. */
  readonly outPerSecond: number | null;
  /** Until it is empty at that pace, or if it is, until its gated jobs are gone. Null if they are not falling. */
  readonly timeToDrain: number | null;
  /** Its jobs that our servers were running at their last heartbeats. */
  readonly running: number;
  /** The processors that serve it, and how many of them are busy, with jobs of any queue. */
  readonly slots: number;
  /** When it equals `slots`, a new job has to wait. */
  readonly busySlots: number;
  /** The identities of the processes that take from it. */
  readonly servedBy: readonly string[];
}

/** How one worker is doing, on whatever queues its jobs are. Durations are in milliseconds. */
export interface WorkerStats extends Attempts {
  /** For a filter's `worker`, or `workerHistory()`. */
  readonly name: string;
  /** False for a name that has jobs or attempts, but that neither this app nor a live server defines. */
  readonly isKnown: boolean;
  /** Where it is routed. Null if it is not known. */
  readonly queue: string | null;
  /** It decides `waitTarget` and `runTarget`. */
  readonly urgency: Urgency;
  /** Who owns it, and so whom to alert. Null if it names none. */
  readonly featureCategory: string | null;
  /** Its jobs in any queue. If the statistics were `sampled` it is an estimate, and 0 only means that none was met. */
  readonly enqueued: number;
  /** Of those jobs. An estimate if the statistics were `sampled`. */
  readonly oldestWait: number;
  /** The longest that its urgency lets a job wait. Null if it is throttled. */
  readonly waitTarget: number | null;
  /** `oldestWait` is over `waitTarget`. */
  readonly isLate: boolean;
  /** The longest that its urgency lets a job run. Nothing enforces it: that is what `timeout` is for. */
  readonly runTarget: number;
  /** Attempts a second, over the window. */
  readonly outPerSecond: number;
  /** Its jobs that our servers were running at their last heartbeats. */
  readonly running: number;
}
