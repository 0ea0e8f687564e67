import type { Entry } from '../../features/shelves/slice.js';
import type { Runtime } from '../../server/runtime.js';
import { YardmasterError } from '../../support/errors.js';
import { quote } from '../../support/options.js';
import { type JobLookup, readLookup } from '../jobs/job.js';
import { type JobSummary, summarize } from '../jobs/summary.js';
import { findJob } from '../search/find.js';
import { Matcher } from '../search/matcher.js';
import { enqueues, type JobAction, Orders, STATES_FOR } from './orders.js';
import { sift } from './sift.js';

const DONE = { retry: 'retried', runNow: 'run now', kill: 'killed', delete: 'deleted' };

/** Resolves to the job as it was. */
export async function actOnOne(
  runtime: Runtime,
  action: JobAction,
  givenJid: string,
  lookup: JobLookup,
): Promise<JobSummary> {
  const [jid, where] = readLookup(action, givenJid, lookup);
  const orders = await Orders.for(runtime, action);
  // It goes round again only if the job has moved since it was found.
  for (;;) {
    const entry = await findJob(runtime, jid, where);
    if (!entry) throw unknownJob(jid);
    checkState(action, entry);
    if ((await orders.carryOut([entry])) > 0 || (await siftOut(runtime, orders, entry, where.signal)))
      return summarize(entry);
    where.signal?.throwIfAborted();
  }
}

export function unknownJob(jid: string): YardmasterError {
  return new YardmasterError(
    'UNKNOWN_JOB',
    `No job ${quote(jid)} was found. It may have finished: those leave no trace.`,
  );
}

function checkState(action: JobAction, { job, jid, slice }: Entry): void {
  const { state } = slice.shelf;
  const refuse = (problem: string, advice: string) =>
    new YardmasterError(
      'ACTION_REFUSED',
      `Job ${quote(jid)} ${problem}, so it cannot be ${DONE[action]}. ${advice}`,
    );
  if (!job && enqueues(action)) throw refuse('is unreadable', 'It can be deleted.');
  if (state === 'running' && !enqueues(action)) throw refuse('is running', 'Cancel it instead.');
  if (!STATES_FOR[action].includes(state))
    throw refuse(`is ${state}`, `That is for ${STATES_FOR[action].join(' or ')} jobs.`);
}

/** For a job that is deep inside a long queue. */
async function siftOut(
  runtime: Runtime,
  orders: Orders,
  entry: Entry,
  signal?: AbortSignal,
): Promise<boolean> {
  const { shelf } = entry.slice;
  if (shelf.state !== 'queued') return false;
  let removed = 0;
  await sift({
    connection: runtime.connection,
    shelf,
    matcher: await Matcher.for(runtime, { jid: entry.jid }),
    orders,
    matches: { count: 1, last: entry.member },
    signal,
    onStep: (_examined, count) => {
      removed += count;
    },
  });
  return removed > 0;
}
