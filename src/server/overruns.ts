import { formatDuration, SECOND } from '../support/duration.js';
import { ABORT_GRACE } from './running-job.js';
import { endRun, type Task } from './task.js';

/** The least time for which an aborted job keeps its permits. */
const SHORTEST_HOLD = 10 * SECOND;
const OVERRUNS_PER_SLOT = 2;

export interface Overrun {
  readonly task: Task;
  /** From `performance.now()`. */
  readonly startedAt: number;
}

/** The jobs whose code runs on after an abort, without a slot: an async function cannot be made to stop. */
export class Overruns {
  readonly all = new Set<Overrun>();
  readonly #most: number;

  /** `onChange` is called when the server has become full, or no longer is. */
  constructor(
    slots: number,
    private readonly onChange: () => void,
  ) {
    this.#most = OVERRUNS_PER_SLOT * slots;
  }

  get size(): number {
    return this.all.size;
  }

  /** Whether there are so many that the server should take no more jobs. */
  get isFull(): boolean {
    return this.all.size >= this.#most;
  }

  /** Returns a function to call if the code ever settles. */
  add(task: Task, startedAt: number): () => void {
    const [overrun, hold] = [{ task, startedAt }, Math.max(task.job.timeout ?? 0, SHORTEST_HOLD)];
    const timers = [
      // A thread that is being ended is gone by then.
      setTimeout(() => warn(overrun), ABORT_GRACE).unref(),
      setTimeout(() => endRun(task), hold).unref(),
    ];
    if (this.all.add(overrun).size === this.#most) this.onChange();
    return () => {
      for (const timer of timers) clearTimeout(timer);
      if (this.all.delete(overrun) && this.all.size === this.#most - 1) this.onChange();
    };
  }

  /** Frees the permits of those whose jobs are no longer wanted. */
  release(isUnwanted: (task: Task) => boolean): void {
    for (const { task } of this.all) if (isUnwanted(task)) endRun(task);
  }
}

function warn({ task, startedAt }: Overrun): void {
  task.job.log.warn(
    `Still running after its abort, for ${formatDuration(performance.now() - startedAt)} in all. ` +
      'Pass job.signal to whatever it waits for.',
  );
}
