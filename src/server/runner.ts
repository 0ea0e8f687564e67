import type { ServerMiddleware } from '../job/job.js';
import { encodeReturned } from '../job/returned.js';
import { type ProgramFailure, programFailure, watchPrograms } from './child-programs.js';
import type { ServerContext } from './context.js';
import { perform } from './perform.js';
import { judge, type Verdict } from './retry.js';
import type { Task } from './task.js';

/** Goes around each run of a job's code. */
export type Around = (run: () => unknown) => unknown;

/** Where one processor's jobs run. It hears of an abort through the job's signal. */
export interface Runner {
  /** Throwing refuses the server's start. */
  start?(): Promise<void>;
  /** Runs the job's code, and throws what it throws. For a task with a `report`, it resolves to a `Returned`. */
  perform(task: Task): unknown;
  /** The same, from a runner that may first have to get ready, which is not the job's time. */
  performInside?(task: Task, around: Around): Promise<unknown>;
  /** Decides what follows from a throw of `perform`. It rejects if the fault was not the job's. */
  judge(task: Task, thrown: unknown): Promise<Verdict>;
  /** The latest program that failed where the job ran, which `thrown` may be about. */
  programFailure(thrown: unknown): ProgramFailure | undefined;
  stop?(): Promise<void>;
}

/** What a runner knows of its capsule. */
export interface CapsuleSetup {
  readonly context: ServerContext;
  readonly middleware: readonly ServerMiddleware[];
}

/** Runs jobs on the server's own thread. */
export class InlineRunner implements Runner {
  readonly programFailure = programFailure;

  constructor(private readonly capsule: CapsuleSetup) {
    watchPrograms();
  }

  perform({ worker, job, report }: Task): unknown {
    const value = perform(worker, job, this.capsule.middleware);
    if (!report) return value;
    const { maxJobSize } = this.capsule.context.config;
    return Promise.resolve(value).then((settled) => encodeReturned(job.worker, settled, maxJobSize));
  }

  judge(task: Task, thrown: unknown): Promise<Verdict> {
    const { clock, config } = this.capsule.context;
    return judge(task, thrown, clock.now(), config.maxRetries);
  }
}
