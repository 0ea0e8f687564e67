import { Yardmaster } from '../app.js';
import type { EncodedJob } from '../client/template.js';
import type { JsonArgs } from '../job/json.js';
import { type Duration, duration } from '../support/duration.js';
import { YardmasterError } from '../support/errors.js';
import { boolean, integer, options, Place } from '../support/options.js';
import { APP, Worker } from '../worker.js';
import type { Run } from './attempt.js';
import { type Expected, matcher, shortfall } from './expectation.js';
import { Simulation } from './simulation.js';
import { standIn } from './stand-in.js';
import { describe, type EnqueuedJob, type Entry, toNewJob } from './timetable.js';

type AnyArgs = readonly unknown[];
/** A worker, whatever its arguments are. */
type AnyWorker = Pick<Worker, 'name'>;

/** By default jobs only wait, until the test runs them. */
export interface CaptureOptions {
  /** Runs each job that is due at once, before its enqueue resolves. The enqueue rejects if the job fails. */
  inline?: boolean;
}

/** Which jobs `drain()` and `advance()` run, and when they reject. */
export interface DrainOptions {
  /** Runs only this worker's jobs. */
  only?: AnyWorker;
  /** Resolves even if a job's last attempt failed. By default the drain ends, and then rejects with that error. */
  allowFailures?: boolean;
  /** How many runs it takes for the drain to count as endless, and reject. Default: 10,000. */
  limit?: number;
}

const IN_CAPTURE: Place = Place.inCode('captureJobs()');
const IN_DRAIN = Place.inCode('drain()');
const IN_ADVANCE = Place.inCode('advance()');
const IN_ASSERTION = Place.inCode('The expected job');
const IN_WORKER: Place = Place.inCode('The worker');

const DRAIN_OPTIONS = { only: (value: unknown) => value, allowFailures: boolean, limit: integer(1) };

/** On the app itself, so that a capture by another copy of this package is found too. */
const CAPTURE = Symbol.for('yardmaster.capture');

/** Keeps the app's jobs in memory, and the app away from Redis. It replaces any earlier capture of the app. */
export function captureJobs(app: Yardmaster, settings: CaptureOptions = {}): CapturedJobs {
  if (!(app instanceof Yardmaster)) IN_CAPTURE.expected('given the app, from new Yardmaster()', app);
  if (app.isServing)
    IN_CAPTURE.refuse('was given an app that runs a server. Skip app.start() in these tests.');
  const { inline = false } = options({ inline: boolean })(settings, IN_CAPTURE);
  const captured: Yardmaster & { [CAPTURE]?: CapturedJobs } = app;
  captured[CAPTURE]?.restore();
  captured[CAPTURE] = new CapturedJobs(app, inline);
  return captured[CAPTURE];
}

/** What an app has enqueued, and ways to run it. */
export class CapturedJobs {
  readonly #app: Yardmaster;
  readonly #isInline: boolean;
  readonly #undo: () => void;
  #simulation: Simulation;

  /** @internal */
  constructor(app: Yardmaster, isInline: boolean) {
    this.#app = app;
    this.#isInline = isInline;
    this.#simulation = new Simulation(app.runtime, isInline);
    this.#undo = standIn(app, () => this.#simulation);
  }

  /** The jobs that are waiting, all or one worker's, in the order in which they would run. */
  enqueued<Args extends AnyArgs = unknown[]>(worker?: Worker<Args>): EnqueuedJob<Args>[] {
    return this.#simulation.timetable.entries
      .filter(this.#belongsTo(worker))
      .map(describe) as EnqueuedJob<AnyArgs>[] as EnqueuedJob<Args>[];
  }

  /** Every attempt so far, oldest first. */
  runs<Args extends AnyArgs = unknown[]>(worker?: Worker<Args>): Run<Args>[] {
    const name = worker && this.#nameOf(worker);
    return this.#simulation.runs.filter(
      (run) => !name || run.worker === name,
    ) as Run<AnyArgs>[] as Run<Args>[];
  }

  /** Returns the first waiting job that fits, and throws if there is none. */
  assertEnqueued<Args extends AnyArgs>(
    worker: Worker<Args>,
    expected: Expected<NoInfer<Args>> = {},
  ): EnqueuedJob<Args> {
    const [name, jobs] = [this.#nameOf(worker), this.enqueued(worker)];
    const match = jobs.find(matcher(expected, IN_ASSERTION));
    if (match) return match;
    throw new YardmasterError('ASSERTION_FAILED', `Expected a job of ${name}${shortfall(expected, jobs)}`);
  }

  /** Throws if a waiting job fits. */
  assertNotEnqueued<Args extends AnyArgs>(
    worker: Worker<Args>,
    expected: Expected<NoInfer<Args>> = {},
  ): void {
    const [name, matches] = [
      this.#nameOf(worker),
      this.enqueued(worker).filter(matcher(expected, IN_ASSERTION)),
    ];
    if (matches.length === 0) return;
    throw new YardmasterError(
      'ASSERTION_FAILED',
      `Expected no job of ${name}${shortfall(expected, matches)}`,
    );
  }

  /** Runs one job, without enqueueing or retrying it. Resolves to what it returns, or rejects with what it throws. */
  async run<Args extends AnyArgs, Result>(
    worker: Worker<Args, Result>,
    ...args: NoInfer<JsonArgs<Args>>
  ): Promise<Result> {
    this.#ensureRunnable(worker);
    const [job] = this.#app.client.amend([worker.job(...args).encode()]);
    return this.#simulation.perform(toNewJob(job as EncodedJob)) as Promise<Result>;
  }

  /** Makes one attempt at the next waiting job, due or not. It resolves however the attempt ends. */
  async runNext<Args extends AnyArgs = unknown[]>(worker?: Worker<Args>): Promise<Run<Args>> {
    const run = await this.#simulation.runNext(this.#belongsTo(worker && this.#ensureRunnable(worker)));
    if (run) return run as Run<AnyArgs> as Run<Args>;
    const what = worker ? `a job of ${worker.name}` : 'a job to run';
    throw new YardmasterError('ASSERTION_FAILED', `Expected ${what}, but none is waiting.`);
  }

  /** Runs the jobs that are due, and those that they enqueue. */
  async drain(
    settings: DrainOptions & {
      /** Also runs later jobs and retries, until none is left. `advance()` stops at a time instead. Default: false. */
      scheduled?: boolean;
    } = {},
  ): Promise<Run[]> {
    const { scheduled, ...rest } = options({ ...DRAIN_OPTIONS, scheduled: boolean })(settings, IN_DRAIN);
    return this.#drainUntil(scheduled ? Infinity : this.#simulation.timetable.clock, rest);
  }

  /** Moves the virtual clock on, and runs each job and retry as it falls due. */
  async advance(time: Duration, settings: DrainOptions = {}): Promise<Run[]> {
    const { timetable } = this.#simulation;
    const end = timetable.clock + duration(time, IN_ADVANCE);
    const plan = options(DRAIN_OPTIONS)(settings, IN_ADVANCE);
    return this.#drainUntil(end, plan).finally(() => timetable.moveTo(end));
  }

  /** Forgets every job and run. */
  reset(): void {
    this.#simulation = new Simulation(this.#app.runtime, this.#isInline);
  }

  /** Lets the app use Redis again. The captured jobs are never sent. */
  restore(): void {
    this.#undo();
  }

  async #drainUntil(
    end: number,
    { only, ...plan }: Omit<DrainOptions, 'only'> & { only?: unknown },
  ): Promise<Run[]> {
    const belongs = this.#belongsTo(only);
    return this.#simulation.drain({ ...plan, accepts: (entry) => entry.due <= end && belongs(entry) });
  }

  #belongsTo(worker: unknown): (entry: Entry) => boolean {
    if (worker === undefined) return () => true;
    const name = this.#nameOf(worker);
    return ({ summary }) => summary.worker === name;
  }

  #nameOf(worker: unknown): string {
    if (!(worker instanceof Worker)) IN_WORKER.expected('what app.worker() returned', worker);
    if (worker[APP] !== this.#app)
      IN_WORKER.refuse(`${worker.name} belongs to another app than the captured one.`);
    return worker.name;
  }

  #ensureRunnable(worker: AnyWorker): AnyWorker {
    if (this.#simulation.canRun(this.#nameOf(worker))) return worker;
    return IN_WORKER.refuse(`${worker.name} has no perform, so its jobs can only be recorded.`);
  }
}
