import type { StoredJob } from '../job/payload.js';
import type { Intake, Screen } from './intake.js';
import type { Task } from './task.js';

/** Whether one more crash would send this job to the dead set, after it has been present at some. */
export function isSuspect(job: StoredJob, maxCrashes: number): boolean {
  const { crashes } = job.fields;
  return typeof crashes === 'number' && crashes >= Math.max(1, maxCrashes - 1);
}

/**
 * A crash cannot tell which of its jobs caused it. So those on their last chance run one at a time in a
 * process, each only once Redis knows that it is the one: then the next crash is held against it alone.
 */
export class Suspects implements Screen {
  #line: { task: Task; intake: Intake }[] = [];
  #isOneRunning = false;
  #evictions = 0;

  constructor(private readonly maxCrashes: number) {}

  detains(task: Task, intake: Intake): boolean {
    if (!isSuspect(task.stored, this.maxCrashes)) return false;
    this.#line.push({ task, intake });
    if (!this.#isOneRunning) void this.#admitNext();
    return true;
  }

  evict(): void {
    this.#evictions++;
    for (const { task, intake } of this.#line.splice(0)) intake.giveBack(task);
  }

  async #admitNext(): Promise<void> {
    const next = this.#line.shift();
    this.#isOneRunning = next !== undefined;
    if (!next) return;
    const { task, intake } = next;
    const evictions = this.#evictions;
    task.onEnd = () => void this.#admitNext();
    const settlement = intake.fetch.settlementFor(task.ticket);
    settlement.suspect = task.ticket;
    if ((await settlement.receipt) && evictions === this.#evictions) intake.admit(task, this);
    else intake.giveBack(task);
  }
}
