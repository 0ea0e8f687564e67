import type { Log } from '../support/log.js';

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
  /** The app's log, with the worker and jid on every line. */
  readonly log: Log;
  /** Aborts when the job should stop, as its outcome no longer counts. Pass it to `fetch` and the like. */
  readonly signal: AbortSignal;
}

/** Wraps each run. Not calling `next` counts as success, and throwing as failure. */
export type ServerMiddleware = (job: Job, next: () => Promise<unknown>) => unknown;
