import type { StoredJob } from '../../job/payload.js';
import type { ExtensionFactory } from '../../server/extension.js';
import type { Intake, Screen } from '../../server/intake.js';
import { type Task, wrapRun } from '../../server/task.js';
import { formatDuration } from '../../support/duration.js';
import { expiryOf } from './options.js';

const screen: Screen = {
  detains(task, intake) {
    const { stored, worker, ticket } = task;
    const expiresIn = expiryOf(stored, worker);
    if (!expiresIn || hasStarted(stored)) return false;
    const now = intake.context.clock.now();
    const waited = now - (firstDue(stored) ?? now);
    if (waited > expiresIn) {
      discard(task, intake, waited);
      return true;
    }
    wrapRun(task, (run) => {
      intake.fetch.settlementFor(ticket).amend(ticket, { started: 'true' });
      return run();
    });
    return false;
  },
};

/** Discards a job that a server meets too long after it was first due, unless it has started before. */
export const expiry: ExtensionFactory = ({ context }) => ({
  screen,
  needsDueTime: (job) =>
    expiryOf(job, context.registry.find(job.workerName)) !== undefined && firstDueStamp(job) === undefined,
});

/** A crash may have come before Redis heard of the start, and a failure may have been Ruby's. */
function hasStarted({ fields, failures }: StoredJob): boolean {
  return fields.started === true || fields.crashes !== undefined || failures > 0;
}

function firstDue(job: StoredJob): number | undefined {
  return firstDueStamp(job) ?? job.time('enqueued_at');
}

/** Each time that a job comes from the schedule or the retry set, it gets a new `enqueued_at`. */
function firstDueStamp(job: StoredJob): number | undefined {
  return job.time('due_at') ?? job.time('unknown_since');
}

function discard(task: Task, intake: Intake, waited: number): void {
  intake.drop(task, 'expired');
  for (const observer of intake.context.observers) observer.expired(task);
  task.job.log.warn(`Expired after waiting ${formatDuration(waited)}, and was discarded`);
}
