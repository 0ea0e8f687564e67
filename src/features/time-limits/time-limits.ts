// `timeout` and `expiresIn` keep nothing in Redis beyond the job's own fields. A screen puts a timer around the run
// of a job with a timeout, and drops one that is claimed too long after it was first due.
import type { StoredJob } from '../../job/payload.js';
import type { ExtensionFactory } from '../../server/extension.js';
import type { Intake } from '../../server/intake.js';
import { type RunWrapper, type Task, wrapRun } from '../../server/task.js';
import { formatDuration } from '../../support/duration.js';
import { YardmasterError } from '../../support/errors.js';
import { discardUnlessRenewed } from '../deduplication/screen.js';
import { expiryOf, timeoutOf } from './options.js';

/** A neighbour may block the event loop. However long it does, that costs a job one step of its timeout. */
const TIMEOUT_STEPS = 5;

export const timeLimits: ExtensionFactory = ({ context }) => ({
  screen: { detains },
  members: { timeout: ({ stored, worker }) => timeoutOf(stored, context.registry.find(worker)) },
  needsDueTime: (job) =>
    expiryOf(job, context.registry.find(job.workerName)) !== undefined && firstDueStamp(job) === undefined,
});

function detains(task: Task, intake: Intake): boolean {
  const timeout = timeoutOf(task.stored, task.worker);
  if (timeout) wrapRun(task, interruptAfter(timeout, task));
  const expiresIn = expiryOf(task.stored, task.worker);
  return expiresIn !== undefined && !hasStarted(task.stored) && expire(task, intake, expiresIn);
}

function interruptAfter(ms: number, task: Task): RunWrapper {
  return async (run, slot) => {
    const wait = (steps: number): NodeJS.Timeout =>
      setTimeout(
        () => {
          if (steps > 1) timer = wait(steps - 1);
          else slot.interrupt(task, timedOut(task.job.worker, ms));
        },
        Math.ceil(ms / TIMEOUT_STEPS),
      );
    let timer = wait(TIMEOUT_STEPS);
    try {
      return await run();
    } finally {
      clearTimeout(timer);
    }
  };
}

export function timedOut(worker: string, ms: number): YardmasterError {
  return new YardmasterError(
    'TIMEOUT',
    `${worker} timed out after ${formatDuration(ms)}. Make the job quicker, or raise its timeout.`,
  );
}

/** Returns whether it has taken the job over. */
function expire(task: Task, intake: Intake, expiresIn: number): boolean {
  const { stored, ticket, job } = task;
  const now = intake.context.clock.now();
  const waited = now - (firstDueStamp(stored) ?? stored.time('enqueued_at') ?? now);
  if (waited > expiresIn) {
    discardUnlessRenewed(task, intake, expiresIn, () => {
      intake.drop(task, 'expired');
      for (const observer of intake.context.observers) observer.expired?.(task);
      job.log.warn(`Expired after waiting ${formatDuration(waited)}, and was discarded`);
    });
    return true;
  }
  wrapRun(task, (run) => {
    intake.fetch.settlementFor(ticket).amend(ticket, { started: 'true' });
    return run();
  });
  return false;
}

/** A crash may have come before Redis heard of the start, and a failure may have been Ruby's. */
function hasStarted({ fields, failures }: StoredJob): boolean {
  return fields.started === true || fields.crashes !== undefined || failures > 0;
}

/** Each time that a job comes from the schedule or the retry set, it gets a new `enqueued_at`. */
function firstDueStamp(job: StoredJob): number | undefined {
  return job.time('due_at') ?? job.time('unknown_since');
}
