// What features add to a worker's definition.
import { type Definition, define } from '../job/definition.js';
import type { Job } from '../job/job.js';
import type { ArgsSchema } from '../job/schema.js';
import type { WorkerOptions } from '../job/worker-options.js';
import type { Router } from '../routing/router.js';
import { lockMaker, settingsOf } from './deduplication/lock.js';
import { DEDUPLICATION_OPTIONS, type DeduplicationOptions } from './deduplication/options.js';
import { LIMIT_OPTIONS, type LimitOptions } from './gates/options.js';
import { FEATURE_JOB_OPTIONS, type FeatureJobOptions } from './job-options.js';

// biome-ignore lint/suspicious/noExplicitAny: the parameters of a `key` above `perform` get this type.
export type AnyArgs = readonly any[];

/** All that `app.worker()` takes. Settings that several workers share can say `satisfies Partial<WorkerDefinition>`. */
export interface WorkerDefinition<
  Args extends AnyArgs = AnyArgs,
  Result = unknown,
  KeyArgs extends AnyArgs = Args,
> extends WorkerOptions,
    FeatureJobOptions,
    LimitOptions<KeyArgs>,
    DeduplicationOptions<KeyArgs> {
  /**
   * Does the work, at least once. It gets the job, and then the arguments. Leave it out for a worker that runs
   * elsewhere, in Ruby say.
   */
  perform?: (job: Job, ...args: Args) => Result;
  /**
   * A Standard Schema for the whole list of arguments, such as `z.tuple([z.number()])`. It is checked at enqueue,
   * and again before each run. Default: none, so they need only be JSON.
   */
  args?: NoInfer<ArgsSchema<Args, Args>>;
}

/** The same, where the schema decides the types. */
export interface SchemaWorker<Input extends AnyArgs, Output extends AnyArgs, Result>
  extends Omit<WorkerDefinition<NoInfer<Output>, Result, NoInfer<Input>>, 'args'> {
  /** A Standard Schema for the whole list of arguments. Callers pass its input, and `perform` gets its output. */
  args: ArgsSchema<Input, Output>;
}

const FEATURE_OPTIONS = { ...LIMIT_OPTIONS, ...DEDUPLICATION_OPTIONS, ...FEATURE_JOB_OPTIONS };

export function defineWorker(given: unknown, router: Router): Definition {
  const worker = define(given, router, FEATURE_OPTIONS);
  const deduplication = settingsOf(worker);
  const result = worker.features.keepResult || undefined;
  if (!deduplication && !result) return worker;
  const tie: Definition['tie'] = (terms) => {
    const lockFor = deduplication && lockMaker(worker, deduplication, terms);
    return (args) => ({ lock: lockFor?.(args), result });
  };
  return { ...worker, tie, tiesReadContext: deduplication !== undefined };
}
