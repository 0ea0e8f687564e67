import { brand } from '../support/brand.js';
import { listOf, Place, type Reader } from '../support/options.js';
import { toError } from '../support/thrown.js';
import type { Client } from './client.js';
import { exceedsOneCall, ONE_CALL } from './outbox.js';
import type { EncodedJob, Template } from './template.js';

/** What became of one job that was given to `app.enqueue()`. */
export interface Enqueued {
  /** The job's id. */
  jid: string;
  /** Whether the job was dropped in favour of an earlier one, whose `jid` this then is. */
  duplicate: boolean;
}

const IN_ENQUEUE = Place.inCode('app.enqueue()');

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

  /** The worker's name. */
  get worker(): string {
    return this.template.worker.name;
  }

  /** A copy of the arguments, as they were when the job was described. */
  get args(): readonly unknown[] {
    return JSON.parse(this.#checkedJson());
  }

  /** @internal Each call makes another job. `template` is its own with more options. */
  encode(template = this.template, jid?: string): EncodedJob {
    return template.assemble(this.#checkedJson(), jid);
  }

  /** Bad arguments throw only now, so that it is the enqueue that is refused. */
  #checkedJson(): string {
    if (typeof this.#argsJson !== 'string') throw this.#argsJson;
    return this.#argsJson;
  }
}
brand(JobDescription, 'JobDescription');

/** Reads what `W.job()` made, for a worker of the app that has `client`. */
export function jobOf(client: Client): Reader<JobDescription> {
  return (value, place: Place) => {
    if (!(value instanceof JobDescription)) place.expected('a job made by SomeWorker.job(…)', value);
    if (value.client === client) return value;
    return place.refuse(`is a job of another app. Enqueue it with the app that defined ${value.worker}.`);
  };
}

export async function enqueueAll(client: Client, given: readonly JobDescription[]): Promise<Enqueued[]> {
  const tooMuch = () => IN_ENQUEUE.refuse(`takes ${ONE_CALL} at most. For more, use performBulk().`);
  const described = jobOf(client);
  let characters = 0;
  const encoded: Reader<EncodedJob> = (value, place) => {
    const job = described(value, place).encode();
    characters += job.size;
    return exceedsOneCall(given.length, characters) ? tooMuch() : job;
  };
  const jobs = listOf(encoded)(given, IN_ENQUEUE);
  if (jobs.length === 0) return [];
  const duplicates = await client.send(jobs);
  return jobs.map(({ jid }) => ({ jid: duplicates.get(jid) ?? jid, duplicate: duplicates.has(jid) }));
}
