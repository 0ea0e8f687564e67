import type { Log } from '../support/log.js';
import type { JobBatch } from './batch.js';
import type { AsJson } from './json.js';

/** A job as `perform`, server middleware and handlers see it. */
export interface Job {
  /** 24 hex digits, the same through every retry. */
  readonly jid: string;
  /** The worker's present name, even if the job was enqueued under an alias. */
  readonly worker: string;
  /** The queue that it was taken from. */
  readonly queue: string;
  /** 1 at first, and one more after each failure. */
  readonly attempt: number;
  /** The arguments as stored, before any schema. */
  readonly args: readonly unknown[];
  /** Values that travel beside the arguments, such as a request id. */
  readonly context: Readonly<Record<string, unknown>>;
  /** The app's log, with the worker, the jid and the context on every line. */
  readonly log: Log;
  /** Aborts when the job should stop, as its outcome no longer counts. Pass it to `fetch` and the like. */
  readonly signal: AbortSignal;
  /** The batch that it is a member of, or a callback of. */
  readonly batch: JobBatch | undefined;
  /** For a job of `app.cron()`, the time that it was due, however late it runs. */
  readonly tick: Date | undefined;
  /** What the latest `checkpoint()` saved, in this run or an earlier one. Undefined at first. */
  readonly cursor: unknown;
  /**
   * Saves how far the job has come, as JSON, so that it resumes from there after a deploy, crash or retry.
   * It rejects if the job has to stop, as when its server is shutting down: let that error pass.
   */
  checkpoint<Cursor>(cursor: Cursor & AsJson<Cursor>): Promise<void>;
  /** Shows any JSON in `W.status(jid)`, if the job keeps its result. It is cheap enough for a tight loop. */
  progress<Value>(value: Value & AsJson<Value>): void;
}

/** Wraps each run. Not calling `next` counts as success, and throwing as failure. */
export type ServerMiddleware = (job: Job, next: () => Promise<unknown>) => unknown;
