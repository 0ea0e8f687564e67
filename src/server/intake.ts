import { StoredJob } from '../job/payload.js';
import { YardmasterError } from '../support/errors.js';
import { quote } from '../support/options.js';
import { type Ticket, TO_HEAD } from './claim.js';
import type { ServerContext } from './context.js';
import type { Fetch } from './fetch.js';
import { judgeUnknown } from './retry.js';
import { RunningJob } from './running-job.js';
import type { Task } from './task.js';

/** Something that a job may have to wait for, between its claim and its start. */
export interface Screen {
  /** Returns true to take the task over. It must then `admit` it to the intake, or settle it. */
  detains(task: Task, intake: Intake): boolean;
  /** The server is going quiet, or has lost its lease: give up the tasks that are waiting. */
  evict(): void;
}

/** Turns a capsule's claimed entries into tasks, and disposes of those that cannot run here. */
export class Intake {
  #admitted: Task[] = [];

  constructor(
    private readonly context: ServerContext,
    readonly fetch: Fetch,
    private readonly screens: readonly Screen[],
    private readonly onAdmission: () => void,
  ) {}

  next(now: number): Task | undefined {
    if (this.#admitted.length > 0) return this.#admitted.shift();
    for (let ticket = this.fetch.take(now); ticket; ticket = this.fetch.take(now)) {
      const task = this.#prepare(ticket);
      if (task && !this.#isDetained(task, 0)) return task;
    }
    return undefined;
  }

  /** Lets a task that `screen` had detained go on. */
  admit(task: Task, screen: Screen): void {
    if (this.#isDetained(task, this.screens.indexOf(screen) + 1)) return;
    this.#admitted.push(task);
    this.onAdmission();
  }

  /** Returns a task that has not started to its queue. */
  giveBack(task: Task): void {
    this.fetch.settle(task.ticket, TO_HEAD);
    task.onEnd?.();
  }

  evict(): void {
    for (const screen of this.screens) screen.evict();
    for (const task of this.#admitted.splice(0)) this.giveBack(task);
  }

  #isDetained(task: Task, from: number): boolean {
    for (let index = from; index < this.screens.length; index++) {
      if (this.screens[index]?.detains(task, this)) return true;
    }
    return false;
  }

  #prepare(ticket: Ticket): Task | undefined {
    const stored = StoredJob.parse(ticket.bytes);
    if (!(stored instanceof StoredJob)) return void this.#bury(ticket, stored);
    const worker = this.context.registry.find(stored.workerName);
    const job = new RunningJob(stored, worker, ticket.claim.queue, this.context.log);
    if (!worker?.perform) return void this.#keepForLater(ticket, stored, job);
    return { ticket, stored, worker, job, isAbandoned: false, onEnd: undefined };
  }

  #bury(ticket: Ticket, error: YardmasterError): void {
    this.context.morgue.admit(this.fetch.settle(ticket, { to: 'dead' }).receipt);
    this.context.events.trouble(error);
  }

  #keepForLater(ticket: Ticket, stored: StoredJob, job: RunningJob): void {
    const { clock, events, morgue } = this.context;
    const error = unknownWorker(job.worker, job.queue);
    const move = judgeUnknown(stored, job.queue, error, clock.now());
    const settlement = this.fetch.settle(ticket, move);
    if (move.to === 'dead') {
      job.log.warn('Went to the dead set, as no server has known its worker for a week');
      morgue.admit(settlement.receipt, { job, error });
    } else {
      events.trouble(error);
    }
  }
}

function unknownWorker(name: string, queue: string): YardmasterError {
  return new YardmasterError(
    'UNKNOWN_WORKER',
    `This server cannot perform ${quote(name)}, from queue ${queue}. Its jobs wait in the retry set, for up to a ` +
      'week, for one that can. Define the worker, or add the name to the aliases of one.',
  );
}
