// A deduplicated job has a tie that names its lock. The enqueue takes the lock or drops the job, in one step
// (take.lua). The turn before the job's start frees it, unless it covers the run (start.lua), and so does every
// way out of the system (free.lua).
import type { Intake, Screen } from '../../server/intake.js';
import type { Errand, Settlement } from '../../server/settlement.js';
import { type Task, whenEnded } from '../../server/task.js';
import { isRecord } from '../../support/options.js';
import type { Lock } from './lock.js';

/** What a job's lock was before its start. Only start.lua reads it. */
type Former = string | boolean;

/** The tasks whose lock has been changed for a start that has not come yet. */
const unlocked = new WeakSet<Task>();
/** The settlements that ask about an overdue job. Those behind it wait too, so that jobs expire in order. */
const reviewing = new WeakSet<Settlement>();

/**
 * Tells Redis that a job with a lock is starting, and waits until it knows. If the job ran first, a twin
 * enqueued for a change that the job had just missed would be dropped.
 */
export const lockScreen: Screen = {
  concerns: () => false,

  detains(task, intake) {
    const lock = task.worker.perform && lockOf(task);
    if (!lock) return false;
    errandFor(task, intake).starts.push([task, lock]);
    intake.ask(task);
    return true;
  },

  recalls(task) {
    if (task.ticket.tied) unlocked.delete(task);
    return false;
  },
};

/** For a job that has waited longer than `expiresIn`. It still runs if it stands in for a twin that has not. */
export function discardUnlessRenewed(
  task: Task,
  intake: Intake,
  expiresIn: number,
  discard: () => void,
): void {
  const [lock, settlement] = [lockOf(task), intake.fetch.settlementFor(task.ticket)];
  if (!lock && !reviewing.has(settlement)) return discard();
  reviewing.add(settlement);
  errandFor(task, intake).overdue.push({ task, lock, expiresIn, discard });
  intake.ask(task);
}

function errandFor({ ticket }: Task, intake: Intake): LockErrand {
  return intake.fetch.settlementFor(ticket).errand('lock', () => new LockErrand(intake));
}

/** See start.lua. */
class LockErrand implements Errand {
  readonly starts: [Task, Lock][] = [];
  readonly retakes: [Lock, jid: string, claim: string, Former][] = [];
  readonly overdue: { task: Task; lock?: Lock; expiresIn: number; discard(): void }[] = [];

  constructor(private readonly intake: Intake) {}

  request(): unknown {
    return {
      retakes: this.retakes,
      overdue: this.overdue.map(({ task, lock, expiresIn }) => [lock?.key ?? '', jidOf(task), expiresIn]),
      keys: this.starts.map(([, lock]) => lock.key),
      jids: this.starts.map(([task]) => jidOf(task)),
      runs: this.starts.map(([{ ticket }, lock]) => (lock.coversRun ? [lock, ticket.claim.name] : false)),
    };
  }

  answered({ former = [], renewals = [] }: { former?: Former[]; renewals?: (number | false)[] }): void {
    const { intake } = this;
    for (const [n, { task, discard }] of this.overdue.entries()) {
      const due = renewals[n];
      intake.answered(task);
      if (due) intake.turnAway(task, { to: 'head', json: task.stored.with({ due_at: new Date(due) }) });
      else discard();
    }
    for (const [n, [task, lock]] of this.starts.entries()) {
      if (former[n]) retakeUnlessStarted(task, lock, former[n], intake);
      if (intake.answered(task)) intake.admit(task, lockScreen);
      else intake.giveBack(task);
    }
  }
}

/** A job that was claimed ahead may go back to its queue, and wait there for long. */
function retakeUnlessStarted(task: Task, lock: Lock, former: Former, intake: Intake): void {
  unlocked.add(task);
  whenEnded(task, () => {
    if (unlocked.delete(task))
      errandFor(task, intake).retakes.push([lock, jidOf(task), task.ticket.claim.name, former]);
  });
}

function jidOf({ job }: Task): string {
  return job.jid.toWellFormed();
}

/** Checked, since any client may have written the job, and an errand that fails would stop the capsule. */
function lockOf({ ticket, stored }: Task): Lock | undefined {
  const lock = ticket.tied && stored.tie('lock');
  if (!isRecord(lock) || typeof lock.key !== 'string' || !/^[\w:.-]+$/.test(lock.key)) return undefined;
  if (!Number.isSafeInteger(lock.ttl) || (lock.ttl as number) < 1) return undefined;
  const batch = typeof lock.batch === 'string' && /^[0-9a-f]+$/.test(lock.batch) ? lock.batch : undefined;
  return {
    key: lock.key,
    ttl: lock.ttl as number,
    coversRun: lock.coversRun === true || undefined,
    rerun: lock.rerun === true || undefined,
    batch,
  };
}
