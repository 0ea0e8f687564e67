import type { Client } from './client/client.js';
import { Enqueuer } from './client/enqueuer.js';
import type { Template } from './client/template.js';
import { type JobOptions, readJobOptions } from './features/job-options.js';
import type { Results, WaitOptions } from './features/results/results.js';
import type { JobStatus } from './features/results/status.js';
import type { Attributes } from './routing/attributes.js';
import { brand } from './support/brand.js';
import { Place } from './support/options.js';

const IN_SET = Place.inCode('set()');

/** Leads from a worker to its app, also for a CLI that is another copy of this package. */
export const APP = Symbol.for('yardmaster.app');

/** What a worker needs of its app. */
interface WorkerApp {
  readonly client: Client;
  readonly results: Results;
}

/** What `app.worker()` returns: the way to enqueue that worker's jobs, and to ask after them. */
export class Worker<Args extends readonly unknown[] = unknown[], Result = unknown> extends Enqueuer<Args> {
  /** The name that its jobs are stored under. */
  readonly name: string;
  /** Where its jobs go, resolved once, at definition. */
  readonly queue: string;
  /** What selectors see of it. */
  readonly attributes: Attributes;
  readonly #app: WorkerApp;
  readonly #template: Template;

  /** @internal */
  constructor(app: WorkerApp, template: Template) {
    super(app.client, template);
    this.name = template.worker.name;
    this.queue = template.queue;
    this.attributes = template.worker.attributes;
    this.#app = app;
    this.#template = template;
  }

  /** The same worker, with other options for the jobs enqueued through the result. */
  set(options: JobOptions): Worker<Args, Result> {
    return new Worker(this.#app, this.#template.with(readJobOptions(options, IN_SET)));
  }

  /**
   * Waits for a job to end, from any process, and resolves to what `perform` returned. It rejects if the job fails
   * for good or never runs. The worker needs `keepResult`.
   */
  async result(jid: string, options: WaitOptions = {}): Promise<Result> {
    return this.#app.results.result(this.#template, jid, options) as Promise<Result>;
  }

  /** Where a job is now, with its progress and its outcome. The worker needs `keepResult`. */
  async status(jid: string): Promise<JobStatus<Result>> {
    return this.#app.results.status(this.#template, jid) as Promise<JobStatus<Result>>;
  }

  /** @internal */
  get [APP](): object {
    return this.#app;
  }
}
brand(Worker, 'Worker');
