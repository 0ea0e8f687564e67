import { applySchema } from '../job/schema.js';
import type { Connection } from '../store/connection.js';
import { YardmasterError } from '../support/errors.js';
import { type ClientMiddleware, sendThrough } from './middleware.js';
import { Outbox } from './outbox.js';
import type { Duplicates } from './parcel.js';
import type { EncodedJob } from './template.js';

/** Takes encoded jobs past their schemas and the middleware, to the outbox. */
export class Client {
  readonly middleware: ClientMiddleware[] = [];
  readonly #outbox: Outbox;
  /** Enqueues that have begun, and may not have reached the outbox yet. */
  readonly #underway = new Set<Promise<unknown>>();
  #isClosed = false;

  /** `beforeCall` runs each time that jobs are about to go to Redis. */
  constructor(connection: Connection, beforeCall: () => void) {
    this.#outbox = new Outbox(connection, beforeCall);
  }

  /** All or none. */
  send(jobs: readonly EncodedJob[]): Promise<Duplicates> {
    if (this.#isClosed) {
      throw new YardmasterError(
        'CLOSED',
        'The job was not written, as the app is closed. Enqueue before app.close().',
      );
    }
    const isPlain = this.middleware.length === 0 && !jobs.some(hasSchema);
    return isPlain ? this.#outbox.send(jobs) : this.track(this.#screenAndSend(jobs));
  }

  /** Makes `close` wait for `work`. */
  track<T>(work: Promise<T>): Promise<T> {
    this.#underway.add(work);
    return work.finally(() => this.#underway.delete(work));
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#underway);
    this.#isClosed = true;
    await Promise.allSettled(this.#underway);
    await this.#outbox.flush();
  }

  async #screenAndSend(jobs: readonly EncodedJob[]): Promise<Duplicates> {
    for (const { template, argsJson } of jobs) {
      const { name, schema } = template.worker;
      // The schema sees what the server will see.
      if (schema) await applySchema(name, schema, JSON.parse(argsJson));
    }
    if (this.middleware.length === 0) return this.#outbox.send(jobs);
    return sendThrough(this.middleware, jobs, (passed) => this.#outbox.send(passed));
  }
}

function hasSchema(job: EncodedJob): boolean {
  return job.template.worker.schema !== undefined;
}
