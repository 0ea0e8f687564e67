import type { Definition } from '../../job/definition.js';
import type { ServerMiddleware } from '../../job/job.js';
import { StoredJob } from '../../job/payload.js';
import { encodeReturned, type Returned } from '../../job/returned.js';
import { Ambient } from '../../support/ambient.js';
import { Coalescer } from '../../support/coalescer.js';
import type { Duration } from '../../support/duration.js';
import { YardmasterError } from '../../support/errors.js';
import { toError } from '../../support/thrown.js';
import { programFailure, watchPrograms } from '../child-programs.js';
import { perform } from '../perform.js';
import type { JobHome } from '../running-job.js';
import { notRunning, RunningJob } from '../running-job.js';
import type { Runtime } from '../runtime.js';
import { newScope } from '../scope.js';
import { missingWorker } from './blueprint.js';
import type { Channel } from './channel.js';
import { type PackedError, unpackError } from './portable.js';
import type { ServerSide, ThreadData, ThreadSide } from './protocol.js';

/** A job thread's own copy of the app. */
export interface LoadedApp {
  readonly runtime: Runtime;
  close(): Promise<void>;
}

/** Looks for an abort whenever its signal is read, so that a loop that never yields can check it too. */
class ThreadJob extends RunningJob {
  /** Only while it runs. */
  server: Channel<ServerSide> | undefined;
  unsentProgress: Coalescer | undefined;

  override get signal(): AbortSignal {
    this.server?.drain();
    return super.signal;
  }
}

/** Runs jobs inside a job thread, one at a time. */
export class Performer implements ThreadSide {
  readonly #home: JobHome;
  #job: ThreadJob | undefined;
  /** Follows each job's code into its timers and promises: its number among this thread's jobs. */
  readonly #origin = new Ambient<number>();
  /** Kept here, since only this thread has the error with its real class. */
  #failure: { worker: Definition; job: ThreadJob; error: Error } | undefined;

  constructor(
    private readonly app: LoadedApp,
    private readonly data: ThreadData,
    private readonly middleware: () => ServerMiddleware[],
    private readonly server: Channel<ServerSide>,
  ) {
    const { log, members } = app.runtime;
    const progress = (job: ThreadJob, json: string) => job.unsentProgress?.push(json);
    const checkpoint = (job: ThreadJob, json: string) =>
      job.server?.ask('checkpoint', json) ?? Promise.reject(notRunning(job));
    this.#home = { log, members: { ...members, progress, checkpoint } };
    watchPrograms();
  }

  /** Whether the calling code was started by the latest job. */
  get isInLatestJob(): boolean {
    return this.#origin.value === Atomics.load(this.data.begun, 0);
  }

  async perform(json: string, queue: string, isReported: boolean): Promise<Returned | undefined> {
    const { registry, config } = this.app.runtime;
    const stored = StoredJob.parse(Buffer.from(json)) as StoredJob;
    const worker = registry.find(stored.workerName);
    if (!worker?.perform) throw new YardmasterError('INVALID_APP', missingWorker(stored.workerName));

    const job = new ThreadJob(stored, worker, queue, this.#home);
    job.server = this.server;
    if (isReported) job.unsentProgress = new Coalescer((latest) => job.server?.tell('progress', latest));
    this.#job = job;
    this.#failure = undefined;
    const number = Atomics.add(this.data.begun, 0, 1) + 1;
    try {
      const value = await newScope().runInAsyncScope(() =>
        this.#origin.run(number, () => perform(worker, job, this.middleware())),
      );
      return isReported ? encodeReturned(job.worker, value, config.maxJobSize) : undefined;
    } catch (thrown) {
      this.#failure = { worker, job, error: toError(thrown) };
      const program = programFailure(thrown);
      if (program) this.server.tell('programFailed', program);
      throw thrown;
    } finally {
      job.unsentProgress?.flush();
      job.server = undefined;
    }
  }

  abort(reason: PackedError): void {
    this.#job?.abort(unpackError(reason));
  }

  async retryIn(): Promise<Duration | undefined> {
    const failure = this.#failure;
    return (
      (await newScope().runInAsyncScope(() =>
        failure?.worker.retryIn?.(failure.job.attempt, failure.error),
      )) ?? undefined
    );
  }

  async retriesExhausted(): Promise<void> {
    const failure = this.#failure;
    await newScope().runInAsyncScope(() => failure?.worker.retriesExhausted?.(failure.job, failure.error));
  }

  close(): Promise<void> {
    return this.app.close();
  }
}
