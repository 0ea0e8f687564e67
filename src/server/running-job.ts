import type { JobBatch } from '../job/batch.js';
import type { Definition } from '../job/definition.js';
import { encodeValue } from '../job/encode.js';
import type { Job, ServerMiddleware } from '../job/job.js';
import type { StoredJob } from '../job/payload.js';
import { SECOND } from '../support/duration.js';
import { YardmasterError } from '../support/errors.js';
import type { Log } from '../support/log.js';
import { isRecord } from '../support/options.js';

/** How long an aborted job gets to clean up, before its thread is ended or another process may start it. */
export const ABORT_GRACE = SECOND / 2;
/** In bytes. */
const LARGEST_CURSOR = 1024 * 1024;
const LARGEST_PROGRESS = 64 * 1024;

/**
 * What features do for a job. Nothing is made for each job: its members call these when they are used.
 * The app has one set, and a server, a job thread or a test replaces those that it does in its own way.
 */
export interface JobMembers {
  batch?(job: RunningJob): JobBatch | undefined;
  tick?(job: RunningJob): Date | undefined;
  /** What goes around this job's run and its middleware, if anything, on the thread that runs it. */
  wrapper?(job: RunningJob): ServerMiddleware | undefined;
  /** How long its code may take, in milliseconds. */
  timeout?(job: RunningJob): number | undefined;
  /** Takes checked JSON. Without it, progress goes nowhere. */
  progress?(job: RunningJob, json: string): void;
  /** Takes checked JSON, and resolves once the job's next run is sure to see it as its `cursor` field. */
  checkpoint?(job: RunningJob, json: string): Promise<void>;
}

/** What a job needs of the place where it runs. A runtime is one. */
export interface JobHome {
  readonly log: Log;
  readonly members: JobMembers;
}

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

  get isAborted(): boolean {
    return this.#controller?.signal.aborted ?? false;
  }

  get timeout(): number | undefined {
    return this.#home.members.timeout?.(this);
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
