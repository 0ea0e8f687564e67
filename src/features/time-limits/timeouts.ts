import type { ExtensionFactory } from '../../server/extension.js';
import type { Screen } from '../../server/intake.js';
import { type RunWrapper, type Task, wrapRun } from '../../server/task.js';
import { formatDuration } from '../../support/duration.js';
import { YardmasterError } from '../../support/errors.js';
import { timeoutOf } from './options.js';

const screen: Screen = {
  detains(task) {
    const ms = timeoutOf(task.stored, task.worker);
    if (ms) wrapRun(task, limitTo(ms, task));
    return false;
  },
};

/** Interrupts a run that takes longer than its `timeout`. */
export const timeouts: ExtensionFactory = () => ({ screen });

function limitTo(ms: number, task: Task): RunWrapper {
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

function timedOut(worker: string, ms: number): YardmasterError {
  return new YardmasterError(
    'TIMEOUT',
    `${worker} timed out after ${formatDuration(ms)}. Make the job quicker, or raise its timeout.`,
  );
}
