import type { RunWrapper, Task } from '../../server/task.js';
import { formatDuration } from '../../support/duration.js';
import { YardmasterError } from '../../support/errors.js';

/** Interrupts a run that takes longer than `ms`. */
export function limitTo(ms: number, task: Task): RunWrapper {
  return async (run, slot) => {
    const deadline = performance.now() + ms;
    const interrupt = () => slot.interrupt(task, timedOut(task.job.worker, ms));
    const timer = setTimeout(interrupt, ms);
    try {
      return await run();
    } finally {
      clearTimeout(timer);
      // A job that blocks the event loop keeps the timer from firing.
      if (performance.now() > deadline) interrupt();
    }
  };
}

export function timedOut(worker: string, ms: number): YardmasterError {
  return new YardmasterError(
    'TIMEOUT',
    `${worker} timed out after ${formatDuration(ms)}. Make the job quicker, or raise its timeout.`,
  );
}
