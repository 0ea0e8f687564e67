// The two ways to enqueue that start from the app and not from a worker.
import type { Config } from '../config/config.js';
import { define, label } from '../job/definition.js';
import type { Registry } from '../job/registry.js';
import { listOf, options, Place, type Reader } from '../support/options.js';
import type { Client } from './client.js';
import { exceedsOneCall, ONE_CALL } from './outbox.js';
import { type EncodedJob, type JobOptions, jobOptions, Template, toOverrides } from './template.js';
import { JobDescription } from './worker.js';

/** A job for `app.push()`. */
export interface NamedJob extends JobOptions {
  /** An unknown name is routed as a worker with default attributes would be, unless `queue` is given. */
  worker: string;
  /** Default: none. */
  args?: readonly unknown[];
}

export interface Enqueued {
  jid: string;
  /** Whether the job was dropped in favour of an earlier one, whose `jid` this then is. */
  duplicate: boolean;
}

const IN_PUSH: Place = Place.inCode('app.push()');
const IN_ENQUEUE = Place.inCode('app.enqueue()');

const namedJob = options({ ...jobOptions, worker: label, args: listOf((value) => value) });

export function describeByName(given: unknown, registry: Pick<Registry, 'find'>, config: Config): EncodedJob {
  const { worker: name, args = [], ...rest } = namedJob(given, IN_PUSH);
  if (!name) IN_PUSH.refuse("needs a worker's name, as in { worker: 'SyncInvoiceWorker', args: [42] }.");
  const worker = registry.find(name) ?? define({ name }, config.router);
  return new Template(worker, config.maxJobSize, toOverrides(rest, IN_PUSH)).encode(args);
}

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
    const { template, args } = described(value, place);
    const job = template.encode(args);
    characters += job.size;
    return exceedsOneCall(given.length, characters) ? tooMuch() : job;
  };
  const jobs = listOf(encoded)(given, IN_ENQUEUE);
  if (jobs.length === 0) return [];
  const duplicates = await client.send(jobs);
  return jobs.map(({ jid }) => ({ jid: duplicates.get(jid) ?? jid, duplicate: duplicates.has(jid) }));
}
