import type { Results, WaitOptions } from '../features/results/results.js';
import type { JobStatus } from '../features/results/status.js';
import type { JsonArgs } from '../job/json.js';
import type { Attributes } from '../routing/attributes.js';
import type { Duration } from '../support/duration.js';
import { Place } from '../support/options.js';
import { toError } from '../support/thrown.js';
import { enqueueBulk } from './bulk.js';
import type { Client } from './client.js';
import { after, at, type JobOptions, readJobOptions, type Template } from './template.js';

const IN_PERFORM_IN = Place.inCode('performIn(): the delay');
const IN_PERFORM_AT = Place.inCode('performAt(): the time');
const IN_SET = Place.inCode('set()');

/** Leads from a worker to its app, also for a CLI that is another copy of this package. */
export const APP = Symbol.for('yardmaster.app');

/** A job that is described but not enqueued. `W.job()` makes one, and `app.enqueue()` takes it. */
export class JobDescription {
  readonly #argsJson: string | Error;

  /** @internal */
  constructor(
    /** @internal */ readonly client: Client,
    /** @internal */ readonly template: Template,
    args: readonly unknown[],
  ) {
    try {
      this.#argsJson = template.encodeArguments(args);
    } catch (error) {
      this.#argsJson = toError(error);
    }
  }

  /** As they were when it was described. Bad ones throw here, so that it is the enqueue that is refused. */
  get args(): readonly unknown[] {
    if (typeof this.#argsJson !== 'string') throw this.#argsJson;
    return JSON.parse(this.#argsJson);
  }

  get worker(): string {
    return this.template.worker.name;
  }
}

/** What a worker needs of its app, apart from the client. */
interface WorkerApp {
  readonly results: Pick<Results, 'status' | 'result'>;
}

/** What `app.worker()` returns: the way to enqueue that worker's jobs. */
export class Worker<Args extends readonly unknown[] = unknown[], Result = unknown> {
  readonly name: string;
  /** Where its jobs go, resolved once, at definition. */
  readonly queue: string;
  /** What selectors see of it. */
  readonly attributes: Attributes;
  readonly #app: WorkerApp;
  readonly #client: Client;
  readonly #template: Template;

  /** @internal */
  constructor(app: WorkerApp, client: Client, template: Template) {
    this.name = template.worker.name;
    this.queue = template.queue;
    this.attributes = template.worker.attributes;
    this.#app = app;
    this.#client = client;
    this.#template = template;
  }

  /** Enqueues a job, and resolves to its jid once Redis has it. */
  performAsync(...args: JsonArgs<Args>): Promise<string> {
    return this.#enqueue(this.#template, args);
  }

  /** Enqueues a job to run after `delay`, such as `'5m'`. */
  async performIn(delay: Duration, ...args: JsonArgs<Args>): Promise<string> {
    return this.#enqueue(this.#template.with({ timing: after(delay, IN_PERFORM_IN) }), args);
  }

  /** Enqueues a job to run at `time` by Redis's clock, or at once if that has passed. */
  async performAt(time: Date, ...args: JsonArgs<Args>): Promise<string> {
    return this.#enqueue(this.#template.with({ timing: at(time, IN_PERFORM_AT) }), args);
  }

  /**
   * Enqueues a job for each list of arguments, in slices, and resolves to the jids. It is not all or none:
   * a `BulkError` says how far it got.
   */
  performBulk(
    tuples: Iterable<Readonly<JsonArgs<Args>>> | AsyncIterable<Readonly<JsonArgs<Args>>>,
  ): Promise<string[]> {
    return enqueueBulk(this.#client, this.#template, tuples);
  }

  /** The same worker, with other options for the jobs enqueued through the result. */
  set(options: JobOptions): Worker<Args, Result> {
    return new Worker(this.#app, this.#client, this.#template.with(readJobOptions(options, IN_SET)));
  }

  /** Describes a job, for `app.enqueue()`. */
  job(...args: JsonArgs<Args>): JobDescription {
    return new JobDescription(this.#client, this.#template, args);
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

  async #enqueue(template: Template, args: readonly unknown[]): Promise<string> {
    const job = template.encode(args);
    return (await this.#client.send([job])).get(job.jid) ?? job.jid;
  }
}
