import { traverse } from '../job/middleware.js';
import { deferred } from '../support/deferred.js';
import { Place } from '../support/options.js';
import type { Duplicates } from './parcel.js';
import { type EncodedJob, readJobOptions } from './template.js';

/** A job on its way out. Middleware may change `queue`, `args` and `context` before it calls `next`. */
export interface OutgoingJob {
  readonly jid: string;
  readonly worker: string;
  queue: string;
  args: unknown[];
  /** JSON values that the job and server middleware see as `job.context`. */
  context: Record<string, unknown>;
}

/** Wraps each enqueue. `next` resolves once Redis has the job; not calling it drops the job. */
export type ClientMiddleware = (job: OutgoingJob, next: () => Promise<unknown>) => unknown;

const IN_MIDDLEWARE = Place.inCode('The job from client middleware');

/**
 * Takes each job through the chain. The jobs are all or none, so each waits at the end of its chain until
 * the others have arrived or been dropped, and if one throws on the way, none is sent.
 */
export async function sendThrough(
  chain: readonly ClientMiddleware[],
  jobs: readonly EncodedJob[],
  send: (jobs: EncodedJob[]) => Promise<Duplicates>,
): Promise<Duplicates> {
  const delivery = deferred<Duplicates>();
  const arrivals: Promise<EncodedJob | undefined>[] = [];
  const journeys = jobs.map((job) => {
    const arrival = deferred<EncodedJob | undefined>();
    arrivals.push(arrival.promise);
    const outgoing = toOutgoing(job);
    const journey = traverse(chain, outgoing, () => {
      arrival.resolve(withEdits(job, outgoing));
      return delivery.promise.then((duplicates) => duplicates.get(job.jid) ?? job.jid);
    });
    journey.then(() => arrival.resolve(undefined), arrival.reject);
    return journey;
  });
  delivery.resolve(Promise.all(arrivals).then((arrived) => send(arrived.filter((job) => job !== undefined))));
  // The delivery is awaited itself, so that no middleware can turn a failed enqueue into a jid.
  return (await Promise.all([delivery.promise, ...journeys]))[0];
}

/** Copies, so that edits reach neither the caller's objects nor other jobs. */
function toOutgoing({ template, jid, argsJson }: EncodedJob): OutgoingJob {
  const { worker, queue, contextJson = '{}' } = template;
  return { jid, worker: worker.name, queue, args: JSON.parse(argsJson), context: JSON.parse(contextJson) };
}

async function withEdits(
  { template, jid }: EncodedJob,
  { queue, args, context }: OutgoingJob,
): Promise<EncodedJob> {
  if (!Array.isArray(args)) IN_MIDDLEWARE.at('args').expected('a list', args);
  const edits = readJobOptions(
    { context, queue: queue === template.queue ? undefined : queue },
    IN_MIDDLEWARE,
  );
  return template.with(edits).encode(args, jid);
}
