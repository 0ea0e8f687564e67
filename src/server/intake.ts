import { type Definition, placeholder } from '../job/definition.js';
import { LARGE_JOB, StoredJob } from '../job/payload.js';
import type { YardmasterError } from '../support/errors.js';
import { Backlog } from './backlog.js';
import { type Move, type Ticket, TO_HEAD } from './claim.js';
import type { ServerContext } from './context.js';
import type { Fetch } from './fetch.js';
import { RunningJob } from './running-job.js';
import type { Settlement } from './settlement.js';
import { endRun, type Failure, type Task, whenEnded } from './task.js';

/** Something that a job has to pass, between its claim and its start. One serves all of a server's capsules. */
export interface Screen {
  /** Returns true to take the task over. It must then admit it, turn it away or give it back. */
  detains(task: Task, intake: Intake): boolean;
  /** False if it lets by every job of this worker that has no ties. Those then skip it. It is asked once. */
  concerns?(worker: Definition): boolean;
  /** The same as `detains`, just before the start of a task that has had to wait since it passed. */
  recalls?(task: Task, intake: Intake): boolean;
  /** Whether it would put the task in a line. That one is screened, not given back, and so keeps its place. */
  linesUp?(task: Task): boolean;
  /** Whether the job's long fields should be left unparsed, as this screen is about to detain it. */
  postponesParsing?(ticket: Ticket): boolean;
  /** A turn is about to look for jobs, and can take an errand along. */
  beforeLook?(settlement: Settlement, intake: Intake): void;
  /** The server is going quiet, or has lost its lease: give back the tasks that are waiting for long. */
  evict?(): void;
}

/** Turns a capsule's claimed entries into tasks, and takes each through the screens. */
export class Intake {
  readonly #admitted = new Backlog<Task>(() => this.fetch.giveBack());
  readonly #asking = new Set<Task>();
  readonly #screensByWorker = new WeakMap<Definition, readonly Screen[]>();
  #isDispatchScheduled = false;

  constructor(
    readonly context: ServerContext,
    readonly fetch: Fetch,
    private readonly screens: readonly Screen[],
    private readonly dispatch: () => void,
  ) {}

  /** Tasks that will need a processor within a turn. */
  get size(): number {
    return this.#admitted.size + this.#asking.size;
  }

  /** The next task, which the caller starts at once. */
  next(now: number): Task | undefined {
    const task = this.#nextAdmitted(now) ?? this.#nextUndetained(now);
    const escort = task?.ticket.escort;
    if (escort) {
      escort.start();
      whenEnded(task, () => escort.end());
    }
    return task;
  }

  /** A detained task waits only for the next turn's answer, so a processor is kept for it. */
  ask(task: Task): void {
    this.#asking.add(task);
  }

  /** The answer has come. Returns false if the capsule no longer wants the task, which then is given back. */
  answered(task: Task): boolean {
    return this.#asking.delete(task);
  }

  /** Lets a task that `screen` had detained go on. */
  admit(task: Task, screen: Screen): void {
    if (!this.#isDetained(task, this.screens.indexOf(screen) + 1)) this.#enqueue(task);
  }

  /** Takes a detained job through all the screens, as if it had just been claimed. */
  screenAgain(ticket: Ticket): void {
    const task = this.#prepare(ticket);
    if (task && !this.#isDetained(task, 0)) this.#enqueue(task);
  }

  /** Fails a detained task's attempt. It still goes to a processor, which runs the worker's hooks. */
  fail(task: Task, thrown: unknown, judge?: Failure['judge']): void {
    task.failure = { thrown, judge };
    this.#enqueue(task);
  }

  #enqueue(task: Task): void {
    this.#admitted.add([task]);
    if (this.#isDispatchScheduled) return;
    this.#isDispatchScheduled = true;
    queueMicrotask(() => {
      this.#isDispatchScheduled = false;
      this.dispatch();
    });
  }

  /** Sends on a task that will not run here. It counts as a quick job, so a flood of them is claimed in bulk. */
  turnAway(task: Task, move: Move): Settlement {
    this.fetch.pace.finished(0);
    return this.fetch.settle(task.ticket, move);
  }

  /** Ends a job that is no longer wanted. `droppedAs` says why, in one word. */
  drop(task: Task, droppedAs: string): Settlement {
    const settlement = this.turnAway(task, { to: 'dropped' });
    task.report?.({ droppedAs }, settlement);
    this.context.overruns.release(({ job }) => job.jid === task.job.jid);
    return settlement;
  }

  /** Returns a task that has not started to its queue. */
  giveBack(task: Task): void {
    this.fetch.settle(task.ticket, TO_HEAD);
    endRun(task);
  }

  giveBackAll(unscreened: readonly Ticket[] = []): void {
    for (const ticket of unscreened) {
      const task = this.#prepare(ticket);
      if (task && !(this.screens.some((screen) => screen.linesUp?.(task)) && this.#isDetained(task, 0)))
        this.giveBack(task);
    }
    this.#asking.clear();
    for (const task of this.#admitted.takeAll()) this.giveBack(task);
  }

  beforeLook(settlement: Settlement): void {
    for (const screen of this.screens) screen.beforeLook?.(settlement, this);
  }

  evict(): void {
    for (const screen of this.screens) screen.evict?.();
    this.giveBackAll();
  }

  #nextAdmitted(now: number): Task | undefined {
    for (let next = this.#admitted.take(now); next; next = this.#admitted.take(now)) {
      const task = next;
      if (!this.screens.some((screen) => screen.recalls?.(task, this))) return task;
      endRun(task);
    }
    return undefined;
  }

  #nextUndetained(now: number): Task | undefined {
    for (let ticket = this.fetch.take(now); ticket; ticket = this.fetch.take(now)) {
      const task = this.#prepare(ticket);
      if (task && !this.#isDetained(task, 0)) return task;
    }
    return undefined;
  }

  #isDetained(task: Task, from: number): boolean {
    const screens = from > 0 || task.ticket.tied ? this.screens : this.#screensOf(task.worker);
    for (let index = from; index < screens.length; index++) {
      if (screens[index]?.detains(task, this)) return true;
    }
    return false;
  }

  #screensOf(worker: Definition): readonly Screen[] {
    let screens = this.#screensByWorker.get(worker);
    if (!screens) {
      screens = this.screens.filter((screen) => screen.concerns?.(worker) ?? true);
      this.#screensByWorker.set(worker, screens);
    }
    return screens;
  }

  #prepare(ticket: Ticket): Task | undefined {
    const { bytes } = ticket;
    const isSkimmed =
      bytes.length > LARGE_JOB && this.screens.some((screen) => screen.postponesParsing?.(ticket));
    const stored = isSkimmed ? StoredJob.skim(bytes) : StoredJob.parse(bytes);
    if (!(stored instanceof StoredJob)) return void this.#bury(ticket, stored);
    ticket.tied = stored.tied;
    const worker = this.context.registry.find(stored.workerName) ?? placeholder(stored.workerName);
    const job = new RunningJob(stored, worker, ticket.claim.queue, this.context);
    return {
      ticket,
      stored,
      worker,
      job,
      isAbandoned: false,
      onEnd: undefined,
      wrapper: undefined,
      failure: undefined,
      report: undefined,
    };
  }

  #bury(ticket: Ticket, error: YardmasterError): void {
    this.context.morgue.admit(this.fetch.settle(ticket, { to: 'dead' }).receiptFor(ticket));
    this.context.events.trouble(error);
  }
}
