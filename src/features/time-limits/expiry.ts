import type { StoredJob } from '../../job/payload.js';
import type { Intake } from '../../server/intake.js';
import { type Task, wrapRun } from '../../server/task.js';
import { formatDuration } from '../../support/duration.js';

/** Discards a job that is met too long after it was first due, unless it has started before. Returns whether it did. */
export function expire(task: Task, intake: Intake, expiresIn: number): boolean {
  const { stored, ticket } = task;
  if (hasStarted(stored)) return false;
  const now = intake.context.clock.now();
  const waited = now - (firstDueStamp(stored) ?? stored.time('enqueued_at') ?? now);
  if (waited > expiresIn) {
    discard(task, intake, waited);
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
export function firstDueStamp(job: StoredJob): number | undefined {
  return job.time('due_at') ?? job.time('unknown_since');
}

function discard(task: Task, intake: Intake, waited: number): void {
  intake.drop(task, 'expired');
  for (const observer of intake.context.observers) observer.expired(task);
  task.job.log.warn(`Expired after waiting ${formatDuration(waited)}, and was discarded`);
}
