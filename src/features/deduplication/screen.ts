import type { Intake, Screen } from '../../server/intake.js';
import type { Errand } from '../../server/settlement.js';
import type { Task } from '../../server/task.js';
import { isRecord } from '../../support/options.js';
import type { Lock } from './options.js';

/**
 * Tells Redis that a job with a lock is starting, and waits until it knows. If the job ran first, a twin
 * enqueued for a change that the job had just missed would be dropped.
 */
export const lockScreen: Screen = {
  detains(task, intake) {
    const lock = task.ticket.tied && task.worker.perform && lockOf(task);
    if (!lock) return false;
    const starts = intake.fetch.settlementFor(task.ticket).errand('locks', () => new Starts(intake));
    starts.tasks.push([task, lock]);
    intake.ask(task);
    return true;
  },
};

class Starts implements Errand {
  readonly tasks: [Task, Lock][] = [];

  constructor(private readonly intake: Intake) {}

  request(): unknown {
    return this.tasks.map(([{ ticket, job }, lock]) => [lock, ticket.tied?.[0], job.attempt === 1]);
  }

  answered(): void {
    for (const [task] of this.tasks) {
      if (this.intake.answered(task)) this.intake.admit(task, lockScreen);
      else this.intake.giveBack(task);
    }
  }
}

/** Checked, since any client may have written the job, and an errand that fails would stop the capsule. */
function lockOf({ stored }: Task): Lock | undefined {
  const { lock } = Object(stored.fields.ties) as { lock?: unknown };
  if (!isRecord(lock) || typeof lock.key !== 'string' || !/^[\w:.-]+$/.test(lock.key)) return undefined;
  if (!Number.isSafeInteger(lock.ttl) || (lock.ttl as number) < 1) return undefined;
  const until = lock.until === 'executed' ? 'executed' : 'executing';
  return { key: lock.key, until, ttl: lock.ttl as number, rerun: lock.rerun === true };
}
