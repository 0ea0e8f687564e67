import type { Returned } from '../job/returned.js';
import type { Ticket } from './claim.js';
import type { Attempt, Verdict } from './retry.js';
import type { RunningJob } from './running-job.js';
import type { Settlement } from './settlement.js';

/** A claimed job that is valid. By the time that it runs, it has a worker that can perform it. */
export interface Task extends Attempt {
  readonly ticket: Ticket;
  readonly job: RunningJob;
  /** The job has been handed back or taken away, so whatever it does now changes nothing. */
  isAbandoned: boolean;
  /** Called when its run ends, however it does. */
  onEnd: (() => void) | undefined;
  wrapper: RunWrapper | undefined;
  /** Set if the attempt has failed before its start. A processor then runs only the worker's hooks. */
  failure: Failure | undefined;
  /** Hears how the attempt ended, with the settlement that will tell Redis. Only then is a return value kept. */
  report: ((outcome: Outcome, settlement: Settlement) => void) | undefined;
}

export interface Failure {
  readonly thrown: unknown;
  /** Default: as for a throw of `perform`. */
  readonly judge?: (attempt: Attempt) => Promise<Verdict>;
}

export interface Outcome {
  readonly returned?: Returned;
  readonly error?: Error;
  /** Why the job was dropped, as one word. */
  readonly droppedAs?: string;
}

/** The processor that is running a task. */
export interface Slot {
  /**
   * Aborts the job, and ends its attempt as soon as it settles or has had a short grace, whatever it does
   * meanwhile. The attempt fails with `reason`, unless there is a `settle`, which then has to end the claim.
   * It does nothing once the task's outcome is known.
   */
  interrupt(task: Task, reason: Error, settle?: () => void): void;
}

/** Goes around a run on the server's own thread, wherever the job's code runs. */
export type RunWrapper = (run: () => unknown, slot: Slot) => unknown;

/** For a screen. The wrapper goes inside those of earlier screens. */
export function wrapRun(task: Task, inner: RunWrapper): void {
  const outer = task.wrapper;
  task.wrapper = outer ? (run, slot) => outer(() => inner(run, slot), slot) : inner;
}

/** Adds to what happens when the task's run ends. */
export function whenEnded(task: Task, action: () => void): void {
  const earlier = task.onEnd;
  task.onEnd = () => {
    action();
    earlier?.();
  };
}

/** Gives back what the run holds. A second call does nothing. */
export function endRun(task: Task): void {
  const { onEnd } = task;
  task.onEnd = undefined;
  onEnd?.();
}
