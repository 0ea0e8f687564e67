import type { Definition } from '../../job/definition.js';
import type { ServerMiddleware } from '../../job/job.js';
import { StoredJob } from '../../job/payload.js';
import type { Duration } from '../../support/duration.js';
import { YardmasterError } from '../../support/errors.js';
import { toError } from '../../support/thrown.js';
import { perform } from '../perform.js';
import { RunningJob } from '../running-job.js';
import type { Runtime } from '../runtime.js';
import { missingWorker } from './blueprint.js';
import { type PackedError, unpackError } from './portable.js';
import type { ThreadData, ThreadSide } from './protocol.js';

/** A job thread's own copy of the app. */
export interface LoadedApp {
  readonly runtime: Runtime;
  close(): Promise<void>;
}

/** Looks for an abort whenever its signal is read, so that a loop that never yields can check it too. */
class ThreadJob extends RunningJob {
  checkMessages: (() => void) | undefined;

  override get signal(): AbortSignal {
    this.checkMessages?.();
    return super.signal;
  }
}

/** Runs jobs inside a job thread, one at a time. */
export class Performer implements ThreadSide {
  #job: ThreadJob | undefined;
  /** Kept here, since only this thread has the error with its real class. */
  #failure: { worker: Definition; job: ThreadJob; error: Error } | undefined;

  constructor(
    private readonly app: LoadedApp,
    private readonly data: ThreadData,
    private readonly middleware: () => ServerMiddleware[],
    private readonly checkMessages: () => void,
  ) {}

  async perform(json: string, queue: string): Promise<void> {
    const { registry } = this.app.runtime;
    const stored = StoredJob.parse(Buffer.from(json)) as StoredJob;
    const worker = registry.find(stored.workerName);
    if (!worker?.perform) throw new YardmasterError('INVALID_APP', missingWorker(stored.workerName));

    const job = new ThreadJob(stored, worker, queue, this.app.runtime);
    job.checkMessages = this.checkMessages;
    this.#job = job;
    this.#failure = undefined;
    Atomics.add(this.data.begun, 0, 1);
    try {
      await perform(worker, job, this.middleware());
    } catch (thrown) {
      this.#failure = { worker, job, error: toError(thrown) };
      throw thrown;
    } finally {
      job.checkMessages = undefined;
    }
  }

  abort(reason: PackedError): void {
    this.#job?.abort(unpackError(reason));
  }

  async retryIn(): Promise<Duration | undefined> {
    const failure = this.#failure;
    return (await failure?.worker.retryIn?.(failure.job.attempt, failure.error)) ?? undefined;
  }

  async retriesExhausted(): Promise<void> {
    const failure = this.#failure;
    await failure?.worker.retriesExhausted?.(failure.job, failure.error);
  }

  close(): Promise<void> {
    return this.app.close();
  }
}
