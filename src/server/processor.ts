import type { Returned } from '../job/returned.js';
import { YardmasterError } from '../support/errors.js';
import { TO_HEAD } from './claim.js';
import type { ServerContext } from './context.js';
import type { Fetch } from './fetch.js';
import type { Intake } from './intake.js';
import { conclude } from './outcome.js';
import { type Attempt, judge, type Verdict } from './retry.js';
import type { Around, Runner } from './runner.js';
import { ABORT_GRACE } from './running-job.js';
import { isTraced, newScope, origin } from './scope.js';
import { endRun, type RunWrapper, type Slot, type Task } from './task.js';

/** What the processors of one capsule share. */
export interface CapsuleParts {
  readonly context: ServerContext;
  readonly fetch: Fetch;
  readonly intake: Intake;
  newRunner(): Runner;
}

/** An end to an attempt other than success. With a `settle`, it is not a failure either. */
interface Stop {
  readonly thrown: unknown;
  settle?: () => void;
}

/** One slot of a capsule's concurrency. It runs one job after another for as long as there are any. */
export class Processor implements Slot {
  task: Task | undefined;
  /** The same task, but only while its code can be interrupted: `perform`, and after a failure, the hooks. */
  performing: Task | undefined;
  startedAt = 0;
  #interruption: Stop | undefined;
  #graceTimer: NodeJS.Timeout | undefined;
  /** While the hooks run: stops waiting for them. */
  #leaveHooks: (() => void) | undefined;
  /** For each run that it has broken away from, what to call if that settles. */
  readonly #overruns = new Map<Task, () => void>();

  /** `onBreakAway` is called when it has left a job running, and is free again. */
  constructor(
    private readonly capsule: CapsuleParts,
    readonly runner: Runner,
    private readonly onBreakAway: (processor: Processor, error?: unknown) => void,
  ) {}

  get isInHooks(): boolean {
    return this.#leaveHooks !== undefined;
  }

  /** Resolves to true once it is free, or to false if it broke away meanwhile. */
  async run(first: Task): Promise<boolean> {
    const { fetch, intake } = this.capsule;
    let now = performance.now();
    for (this.task = first; this.task; this.task = intake.next(now)) {
      const { task } = this;
      this.performing = task;
      this.startedAt = now;
      let value: unknown;
      let stop: Stop | undefined = task.failure;
      try {
        if (!stop)
          value = await newScope().runInAsyncScope(
            isTraced(task) ? this.#startTraced : this.#start,
            this,
            task,
          );
      } catch (thrown) {
        stop = { thrown };
      }
      if (this.performing !== task || this.#leaveHooks) return this.#endOverrun(task);

      stop = this.#stopPerforming() ?? stop;
      if (stop) await newScope().runInAsyncScope(this.#concludeStopped, this, task, stop);
      now = performance.now();
      fetch.pace.finished(now - this.startedAt);
      if (!stop && !task.isAbandoned)
        conclude(this.capsule, task, undefined, this.startedAt, now - this.startedAt, value as Returned);
      endRun(task);
    }
    return true;
  }

  interrupt(task: Task, reason: Error, settle?: () => void): void {
    if (task !== this.performing) return;
    if (this.#interruption) {
      this.#interruption.settle = settle ?? this.#interruption.settle;
      return;
    }
    this.#interruption = { thrown: reason, settle };
    this.#graceTimer = setTimeout(this.#leaveHooks ?? (() => void this.#breakAway(task)), ABORT_GRACE);
    task.job.abort(reason);
  }

  #startTraced(task: Task): unknown {
    return origin.run(task, () => this.#start(task));
  }

  #start(task: Task): unknown {
    return task.wrapper ? this.#performInside(task.wrapper, task) : this.runner.perform(task);
  }

  #performInside(wrapper: RunWrapper, task: Task): unknown {
    const around: Around = (run) => wrapper(run, this);
    return this.runner.performInside?.(task, around) ?? around(() => this.runner.perform(task));
  }

  #stopPerforming(): Stop | undefined {
    const interruption = this.#interruption;
    if (interruption) clearTimeout(this.#graceTimer);
    this.performing = this.#interruption = this.#leaveHooks = undefined;
    return interruption;
  }

  async #concludeStopped(task: Task, { thrown, settle }: Stop): Promise<void> {
    const { context, fetch } = this.capsule;
    if (task.isAbandoned) return;
    if (settle) return settle();
    const program = !task.failure && !task.job.isAborted && this.runner.programFailure(thrown);
    if (program && (await context.stopRequest.hasEnded(program, performance.now() - this.startedAt)))
      return void fetch.settle(task.ticket, TO_HEAD);

    const judged = await this.#judge(task, thrown);
    const verdict = judged && (await context.memoryBudget.fit(task.stored, judged, context.clock.now()));
    if (verdict) conclude(this.capsule, task, verdict, this.startedAt, performance.now() - this.startedAt);
  }

  /** The worker's hooks get as long as its `perform`. Resolves to nothing if the job was dropped meanwhile. */
  async #judge(task: Task, thrown: unknown): Promise<Verdict | undefined> {
    const { worker, job, failure } = task;
    const { clock, config, overruns } = this.capsule.context;
    const judgeHere =
      failure?.judge ?? ((attempt: Attempt) => judge(attempt, thrown, clock.now(), config.maxRetries));
    const decide = () => (failure ? judgeHere(task) : this.runner.judge(task, thrown));
    if (!worker.retryIn && !worker.retriesExhausted) return decide();

    this.performing = task;
    const timer = job.timeout && setTimeout(() => this.interrupt(task, hookTimedOut(task)), job.timeout);
    let verdict: Verdict | undefined;
    let interruption: Stop | undefined;
    try {
      verdict = await new Promise((resolve, reject) => {
        this.#leaveHooks = () => {
          const settled = overruns.add(task, this.startedAt);
          judging.then(settled, settled);
          resolve(undefined);
        };
        const judging = isTraced(task) ? origin.run(task, decide) : decide();
        judging.then(resolve, reject);
      });
    } finally {
      clearTimeout(timer);
      interruption = this.#stopPerforming();
    }
    if (task.isAbandoned) return undefined;
    if (interruption?.settle) return void interruption.settle();
    if (!verdict) job.log.error(hookTimedOut(task).message);
    return (
      verdict ??
      judgeHere({ ...task, worker: { ...worker, retryIn: undefined, retriesExhausted: undefined } })
    );
  }

  /** An async function cannot be made to stop. It runs on without a slot. */
  async #breakAway(task: Task): Promise<void> {
    const { context, fetch } = this.capsule;
    fetch.pace.finished(performance.now() - this.startedAt);
    this.#overruns.set(task, context.overruns.add(task, this.startedAt));
    try {
      await newScope().runInAsyncScope(this.#concludeStopped, this, task, this.#stopPerforming() as Stop);
      this.task = undefined;
      this.onBreakAway(this);
    } catch (error) {
      this.onBreakAway(this, error);
    }
  }

  #endOverrun(task: Task): false {
    this.#overruns.get(task)?.();
    this.#overruns.delete(task);
    endRun(task);
    return false;
  }
}

function hookTimedOut({ worker }: Task): YardmasterError {
  return new YardmasterError(
    'TIMEOUT',
    `${worker.name}'s retryIn or retriesExhausted did not end within its timeout, so the job goes on without it.`,
  );
}
