import { MARK_GRACE } from '../../features/audit/audit.js';
import { isUnshelved } from '../../features/audit/search.js';
import type { JobState } from '../../features/shelves/shelves.js';
import { readJid } from '../../job/jid.js';
import type { Runtime } from '../../server/runtime.js';
import { SECOND } from '../../support/duration.js';
import { YardmasterError } from '../../support/errors.js';
import { boolean, options, Place, quote } from '../../support/options.js';
import { within } from '../../support/sleeper.js';
import markedScript from '../jobs/cancelled.lua.js';
import { findJob } from '../search/find.js';
import cancelScript from './cancel.lua.js';

/** For `app.admin.cancel()`. */
export interface CancelOptions {
  /**
   * Then looks for the job, which may read every job in Redis, and rejects if it has ended or never was. Its mark
   * is left all the same, since a search can miss a job that moves. Default: false.
   */
  verify?: boolean;
}

/** In milliseconds. */
const MARK_POLL = 200;

const readOptions = options({ verify: boolean });

export async function cancel(runtime: Runtime, givenJid: unknown, given: unknown): Promise<void> {
  const jid = readJid(givenJid, Place.inCode('cancel(): the jid'));
  const { verify } = readOptions(given, Place.inCode('cancel()'));
  const outcome = String(await runtime.connection.run(cancelScript, [jid, verify ? 'verify' : '']));
  if (outcome === 'ended')
    throw new YardmasterError('ACTION_REFUSED', `Batch ${jid} has ended, so there is nothing to stop.`);
  if (!verify || outcome === 'batch') return;

  const state = await whereabouts(runtime, jid);
  if (state === 'dead')
    throw new YardmasterError(
      'ACTION_REFUSED',
      `Job ${quote(jid)} has ended: it is dead. A server will now drop it if it is retried. Delete it to remove it.`,
    );
  if (!state && !(await isUnshelved(runtime.connection, jid)))
    throw new YardmasterError(
      'UNKNOWN_JOB',
      `No job ${quote(jid)} was found: it has ended, or never was. If the search missed it, it is still stopped.`,
    );
}

/** A server may drop the job before the search gets to it. The mark goes too, and nothing else removes one so young. */
async function whereabouts(runtime: Runtime, jid: string): Promise<JobState | 'dropped' | undefined> {
  const [controller, youngUntil] = [new AbortController(), performance.now() + MARK_GRACE - SECOND];
  const search = findJob(runtime, jid, { signal: controller.signal });
  try {
    for (let isOver = false; !isOver && performance.now() < youngUntil; ) {
      isOver = await within(MARK_POLL, search);
      if ((await runtime.connection.run(markedScript, [jid])) === 0) return 'dropped';
    }
    return (await search)?.slice.shelf.state;
  } finally {
    controller.abort();
  }
}
