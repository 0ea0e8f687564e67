import type { StoredJob } from '../job/payload.js';
import { SECOND } from '../support/duration.js';
import type { Intake, Screen } from './intake.js';
import { type Task, whenEnded } from './task.js';

/** A suspect that has waited this long for another is put off by as much, so that other processes can take it. */
const PATIENCE = SECOND;

interface Waiting {
  intake: Intake;
  timer: NodeJS.Timeout;
}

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
  readonly #line = new Map<Task, Waiting>();
  #isOneRunning = false;
  #evictions = 0;

  constructor(private readonly maxCrashes: number) {}

  detains(task: Task, intake: Intake): boolean {
    if (!isSuspect(task.stored, this.maxCrashes)) return false;
    const putOff = () =>
      this.#leaveLine(task).turnAway(task, {
        to: 'schedule',
        delay: PATIENCE,
        json: task.stored.with({ queue: task.job.queue }),
      });
    this.#line.set(task, { intake, timer: setTimeout(putOff, PATIENCE) });
    if (!this.#isOneRunning) void this.#admitNext();
    return true;
  }

  evict(): void {
    this.#evictions++;
    for (const task of this.#line.keys()) this.#leaveLine(task).giveBack(task);
  }

  #leaveLine(task: Task): Intake {
    const { intake, timer } = this.#line.get(task) as Waiting;
    clearTimeout(timer);
    this.#line.delete(task);
    return intake;
  }

  async #admitNext(): Promise<void> {
    const [task] = this.#line.keys();
    this.#isOneRunning = task !== undefined;
    if (!task) return;
    const intake = this.#leaveLine(task);
    const evictions = this.#evictions;
    whenEnded(task, () => void this.#admitNext());
    const settlement = intake.fetch.settlementFor(task.ticket);
    settlement.suspect = task.ticket;
    if ((await settlement.receipt) && evictions === this.#evictions) intake.admit(task, this);
    else intake.giveBack(task);
  }
}
