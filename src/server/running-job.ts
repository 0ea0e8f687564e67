import type { Definition } from '../job/definition.js';
import type { Job } from '../job/job.js';
import type { StoredJob } from '../job/payload.js';
import { SECOND } from '../support/duration.js';
import type { Log } from '../support/log.js';
import { isRecord } from '../support/options.js';

/** How long an aborted job gets to clean up, before its thread is ended or another process may start it. */
export const ABORT_GRACE = SECOND / 2;

/** The `job` that user code gets. Its log and signal cost more than a quick job, so they are made on demand. */
export class RunningJob implements Job {
  readonly jid: string;
  readonly worker: string;
  readonly queue: string;
  readonly attempt: number;
  readonly #stored: StoredJob;
  readonly #appLog: Log;
  #log: Log | undefined;
  #controller: AbortController | undefined;

  constructor(stored: StoredJob, worker: Definition | undefined, queue: string, appLog: Log) {
    this.jid = stored.fields.jid;
    this.worker = worker?.name ?? stored.workerName;
    this.queue = queue;
    this.attempt = stored.failures + 1;
    this.#stored = stored;
    this.#appLog = appLog;
  }

  /** A getter, so that logging the job does not log its arguments. */
  get args(): unknown[] {
    return this.#stored.args;
  }

  get context(): Record<string, unknown> {
    const { context } = this.#stored.fields;
    return isRecord(context) ? context : {};
  }

  get log(): Log {
    this.#log ??= this.#appLog.child({ worker: this.worker, jid: this.jid });
    return this.#log;
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    return this.#controller.signal;
  }

  abort(reason: Error): void {
    this.#controller ??= new AbortController();
    this.#controller.abort(reason);
  }
}
