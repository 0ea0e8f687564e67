import { replaceMembers } from '../../job/json-text.js';
import { SECOND } from '../../support/duration.js';
import { YardmasterError } from '../../support/errors.js';
import { within } from '../../support/sleeper.js';
import { toError } from '../../support/thrown.js';
import type { ProgramFailure } from '../child-programs.js';
import type { ServerContext } from '../context.js';
import { judge, type Verdict } from '../retry.js';
import type { Around, Runner } from '../runner.js';
import { ABORT_GRACE } from '../running-job.js';
import type { Task } from '../task.js';
import { JobThread } from './job-thread.js';
import { packError } from './portable.js';
import type { Blueprint } from './protocol.js';

/** For enqueues that the last job did not wait for. */
const LONGEST_CLOSE = SECOND;

/** No job's code ran, so no job is to blame. */
class UnusableThread extends YardmasterError {
  constructor({ capsule, require }: Blueprint, cause: Error) {
    // The stack of someone's own error says where to look.
    const why = cause.name === 'YardmasterError' ? cause.message : (cause.stack ?? cause.message);
    super('INVALID_APP', `A thread of capsule ${capsule} could not use ${require}. ${why}`, { cause });
  }
}

/** Runs jobs on a worker thread, and replaces the thread when it ends. */
export class ThreadRunner implements Runner {
  #thread: JobThread | undefined;
  /** The thread that threw the latest error, unless that was the end of it. */
  #thrower: JobThread | undefined;
  /** Those that have not ended. One that is killed in a native call lasts until that returns. */
  readonly #living = new Set<JobThread>();
  #isStopped = false;

  constructor(
    private readonly context: ServerContext,
    private readonly blueprint: Blueprint,
  ) {}

  async start(): Promise<void> {
    await this.#readyThread();
  }

  perform(task: Task): Promise<unknown> {
    return this.performInside(task, (run) => run());
  }

  async performInside(task: Task, around: Around, isSecondTry = false): Promise<unknown> {
    const thread = await this.#readyThread();
    const { jobsBegun } = thread;
    const { job, report } = task;
    // The processor may have gone on to another job while the thread was loading.
    job.signal.throwIfAborted();
    thread.job = job;
    const json = isSecondTry ? withLatestCursor(task) : task.stored.json;
    try {
      return await around(() =>
        this.#attend(task, thread, () => thread.channel.ask('perform', json, job.queue, !!report)),
      );
    } catch (thrown) {
      this.#thrower = thrown === thread.causeOfDeath ? undefined : thread;
      const isBystander = !this.#thrower && jobsBegun > 0 && !thread.isLatestJobToBlame;
      if ((thread.jobsBegun > jobsBegun && !isBystander) || job.signal.aborted) throw thrown;
      if (this.#thrower || isSecondTry) throw new UnusableThread(this.blueprint, toError(thrown));
      // What an earlier job left behind may have ended the thread. The next is new, so there the job can blame no other.
      this.context.events.trouble(thrown);
      return this.performInside(task, around, true);
    }
  }

  /** The worker's hooks run where the error was thrown, so that they see it as it was. */
  async judge(task: Task, thrown: unknown): Promise<Verdict> {
    if (thrown instanceof UnusableThread) throw thrown;
    const { clock, config } = this.context;
    // The error of an aborted job is the server's, whatever the thread threw.
    const thread = task.job.signal.aborted ? undefined : this.#thrower;
    if (!thread) return judge(task, thrown, clock.now(), config.maxRetries);

    const worker = {
      ...task.worker,
      retryIn: task.worker.retryIn && (() => thread.channel.ask('retryIn')),
      retriesExhausted: task.worker.retriesExhausted && (() => thread.channel.ask('retriesExhausted')),
    };
    return this.#attend(task, thread, () =>
      judge({ ...task, worker }, thrown, clock.now(), config.maxRetries),
    );
  }

  programFailure(): ProgramFailure | undefined {
    return this.#thread?.programFailure;
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    const thread = this.#thread;
    if (thread && !thread.channel.isWaiting && thread.jobsBegun > 0)
      await within(LONGEST_CLOSE, thread.channel.ask('close'));
    const stopped = new YardmasterError('SHUTDOWN', 'The server has stopped.');
    await Promise.all([...this.#living].map((each) => each.kill(stopped)));
  }

  /** While the thread works for a job, passes an abort on, and ends the thread if the job does not heed it. */
  async #attend<T>({ job: { signal } }: Task, thread: JobThread, work: () => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    let timer: NodeJS.Timeout | undefined;
    const abort = () => {
      thread.channel.tell('abort', packError(signal.reason));
      timer = setTimeout(() => thread.kill(signal.reason), ABORT_GRACE);
    };
    signal.addEventListener('abort', abort);
    try {
      return await work();
    } finally {
      signal.removeEventListener('abort', abort);
      clearTimeout(timer);
    }
  }

  async #readyThread(): Promise<JobThread> {
    try {
      const thread = this.#thread && !this.#thread.causeOfDeath ? this.#thread : this.#spawn();
      await thread.ready;
      return thread;
    } catch (thrown) {
      throw new UnusableThread(this.blueprint, toError(thrown));
    }
  }

  #spawn(): JobThread {
    const thread = new JobThread(this.blueprint, this.context.log, (cause) => this.#mourn(thread, cause));
    this.#living.add(thread);
    thread.ready.catch(() => this.#living.delete(thread));
    this.#thread = thread;
    return thread;
  }

  #mourn(thread: JobThread, cause: Error): void {
    this.#living.delete(thread);
    if (this.#isStopped) return;
    if (!thread.channel.isWaiting) this.context.events.trouble(cause);
    // One that ended without ever running a job would probably do so again, so its successor waits for one.
    if (thread === this.#thread && thread.jobsBegun > 0) this.#spawn();
  }
}

function withLatestCursor({ stored, job }: Task): string {
  return replaceMembers(stored.json, { cursor: JSON.stringify(job.cursor) });
}
