import type { Ticket } from './claim.js';
import type { Attempt } from './retry.js';
import type { RunningJob } from './running-job.js';

/** A claimed job that is valid. By the time that it runs, it has a worker that can perform it. */
export interface Task extends Attempt {
  readonly ticket: Ticket;
  readonly job: RunningJob;
  /** The job has been handed back or taken away, so whatever it does now changes nothing. */
  isAbandoned: boolean;
  /** Called when its run ends, however it does. */
  onEnd: (() => void) | undefined;
}

/** Adds to what happens when the task's run ends. */
export function whenEnded(task: Task, action: () => void): void {
  const earlier = task.onEnd;
  task.onEnd = () => {
    action();
    earlier?.();
  };
}
