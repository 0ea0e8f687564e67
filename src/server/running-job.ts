import type { JobBatch } from '../job/batch.js';
import type { Definition } from '../job/definition.js';
import { encodeValue } from '../job/encode.js';
import type { Job } from '../job/job.js';
import type { StoredJob } from '../job/payload.js';
import { SECOND } from '../support/duration.js';
import { YardmasterError } from '../support/errors.js';
import type { Log } from '../support/log.js';
import { isRecord } from '../support/options.js';
import type { JobHome } from './members.js';

/** How long an aborted job gets to clean up, before its thread is ended or another process may start it. */
export const ABORT_GRACE = SECOND / 2;
/** In bytes. */
const LARGEST_CURSOR = 1024 * 1024;
const LARGEST_PROGRESS = 64 * 1024;

/** The `job` that user code gets. Its log and signal cost more than a quick job, so they are made on demand. */
export class RunningJob implements Job {
  readonly jid: string;
  readonly worker: string;
  readonly queue: string;
  readonly attempt: number;
  readonly #stored: StoredJob;
  readonly #home: JobHome;
  #log: Log | undefined;
  #controller: AbortController | undefined;
  #cursorJson: string | undefined;

  constructor(stored: StoredJob, worker: Definition | undefined, queue: string, home: JobHome) {
    this.jid = stored.fields.jid;
    this.worker = worker?.name ?? stored.workerName;
    this.queue = queue;
    this.attempt = stored.failures + 1;
    this.#stored = stored;
    this.#home = home;
  }

  /** For features. These two are getters for the same reason as `args`. */
  get stored(): StoredJob {
    return this.#stored;
  }

  get home(): JobHome {
    return this.#home;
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
    this.#log ??= this.#home.log.child({ ...this.context, worker: this.worker, jid: this.jid });
    return this.#log;
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    return this.#controller.signal;
  }

  get batch(): JobBatch | undefined {
    return this.#home.members.batch?.(this);
  }

  get tick(): Date | undefined {
    return this.#home.members.tick?.(this);
  }

  get cursor(): unknown {
    return this.#cursorJson ? JSON.parse(this.#cursorJson) : this.#stored.fields.cursor;
  }

  checkpoint(cursor: unknown): Promise<void> {
    const json = encodeValue(this.worker, 'cursor', cursor, LARGEST_CURSOR);
    const saved = this.#home.members.checkpoint?.(this, json) ?? Promise.reject(notRunning(this));
    // This also handles a rejection, so that a checkpoint that nobody awaits cannot end the process.
    saved.then(
      () => {
        this.#cursorJson = json;
      },
      () => {},
    );
    return saved;
  }

  progress(value: unknown): void {
    const json = encodeValue(this.worker, 'progress', value, LARGEST_PROGRESS);
    this.#home.members.progress?.(this, json);
  }

  abort(reason: Error): void {
    this.#controller ??= new AbortController();
    this.#controller.abort(reason);
  }
}

export function notRunning({ worker }: Job): YardmasterError {
  return new YardmasterError(
    'NOT_RUNNING',
    `${worker}: the job's run has ended, so the checkpoint was not saved. Await each one inside perform.`,
  );
}
