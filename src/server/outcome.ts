import type { Job } from '../job/job.js';
import type { Returned } from '../job/returned.js';
import { formatDuration } from '../support/duration.js';
import type { Move } from './claim.js';
import type { Intake } from './intake.js';
import type { Verdict } from './retry.js';
import type { Task } from './task.js';

type Capsule = Pick<Intake, 'context' | 'fetch'>;

/** Tells Redis, the log and the handlers how an attempt ended. With no `verdict`, it succeeded. */
export function conclude(
  { context, fetch }: Capsule,
  task: Task,
  verdict: Verdict | undefined,
  startedAt: number,
  runTime: number,
  returned?: Returned,
): void {
  const { ticket, job } = task;
  const settlement = fetch.settle(ticket, verdict?.move);
  if (task.report) {
    settlement.size += returned?.json?.length ?? 0;
    task.report({ returned, error: verdict?.storedError ?? verdict?.error }, settlement);
  }
  if (verdict?.isForCrashes && verdict.error) {
    job.log.error(verdict.error.message);
    return context.morgue.admit(settlement.receiptFor(ticket), { job, error: verdict.error });
  }

  settlement.processed++;
  for (const observer of context.observers) observer.attempted(task, verdict, startedAt, runTime);
  if (!verdict?.error) {
    if (context.config.verbose) job.log.debug(verdict ? 'Put off' : 'Done', { ms: Math.round(runTime) });
    return;
  }

  const { move, error } = verdict;
  settlement.failed++;
  logFailure(job, move, error, runTime);
  context.events.announce('error', error, { job });
  if (move.to !== 'retry') context.morgue.admit(settlement.receiptFor(ticket), { job, error });
}

export function logFailure(job: Job, move: Move, error: Error, runTime: number): void {
  job.log.warn(`Failed, and ${fate(move)}`, { attempt: job.attempt, ms: Math.round(runTime), error });
}

function fate({ to, delay = 0 }: Move): string {
  if (to === 'retry') return `will be retried in ${formatDuration(delay)}`;
  return to === 'dead' ? 'went to the dead set' : 'was discarded';
}
