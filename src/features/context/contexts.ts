import type { EncodedJob, Template } from '../../client/template.js';
import { encode } from '../../job/encode.js';
import type { Job } from '../../job/job.js';
import { Ambient, detached } from '../../support/ambient.js';
import { callable, isRecord, Place } from '../../support/options.js';

type Context = Job['context'];

const CALL = 'app.withContext()';
const IN_VALUES: Place = Place.inCode(`${CALL}: the first argument`);
const IN_WORK = Place.inCode(`${CALL}: the second argument`);

/** Carries one app's context from the code around an enqueue into the job, and from a job to its enqueues. */
export class Contexts {
  readonly #current = new Ambient<Context>();

  constructor(private readonly maxJobSize: number) {}

  with<T>(values: unknown, work: () => T): T {
    if (!isRecord(values)) IN_VALUES.expected('an object, such as { requestId }', values);
    // A copy, so that later changes to the caller's objects change nothing.
    const copy: Context = JSON.parse(encode(CALL, 'values', values, this.maxJobSize));
    // `values` too, for its undefined ones, each of which hides an outer value.
    return this.#current.run(
      { ...this.#current.value, ...values, ...copy },
      callable<() => T>()(work, IN_WORK),
    );
  }

  /** Runs some of a job's code in the job's context, and in nothing that was around the caller. */
  during<T>(context: Context | undefined, work: () => T): T {
    return detached(context ? () => this.#current.run({ ...context }, work) : work);
  }

  /** Adds the current context to jobs. What `set()` gave them wins. */
  amend(jobs: readonly EncodedJob[]): readonly EncodedJob[] {
    const current = this.#current.value;
    if (!current) return jobs;
    const amended = new Map<Template, Template>();
    return jobs.map((job) => {
      const { template } = job;
      const merged =
        amended.get(template) ?? template.with({ context: { ...current, ...ownContext(template) } });
      amended.set(template, merged);
      return merged.adopt(job);
    });
  }
}

function ownContext({ contextJson }: Template): Context | undefined {
  return contextJson ? JSON.parse(contextJson) : undefined;
}
