import { decodeBacktrace } from '../../job/backtrace.js';
import type { StoredJob } from '../../job/payload.js';
import type { Runtime } from '../../server/runtime.js';
import { Excerpt, type Json, type Room } from '../../support/mask.js';
import { abortSignal, options, Place } from '../../support/options.js';
import { FILTER_OPTIONS, type JobFilter, someText } from '../search/filter.js';
import { findJob, type Whereabouts } from '../search/find.js';
import { exactFields } from './fields.js';
import { type JobSummary, summarize } from './summary.js';
import { explain, type Reason } from './why.js';

/** Where to look. With neither `state` nor `queue`, every job may have to be read. */
export interface JobLookup extends Pick<JobFilter, 'state' | 'queue'> {
  /** Gives up a long search: the call rejects with its reason. */
  signal?: AbortSignal;
}

/** One job in full, masked as in a listing but cut far less. */
export interface JobDetail extends JobSummary {
  /** Why it is where it is, the most telling reason first. */
  readonly why: Reason[];
  /** The lines of the latest error's stack. */
  readonly stack: string[];
  /** What else its JSON has, such as `retry`. */
  readonly fields: Record<string, Json>;
}

const ONE_PAGE: Room = { longestText: 10_000, characters: 200_000 };
const MOST_STACK_LINES = 200;
const SHOWN_ELSEWHERE = new Set([
  'class',
  'args',
  'jid',
  'queue',
  'context',
  'error_class',
  'error_message',
  'error_details',
  'error_backtrace',
]);

const readWhereabouts = options({
  state: FILTER_OPTIONS.state,
  queue: FILTER_OPTIONS.queue,
  signal: abortSignal,
});

export function readLookup(call: string, jid: unknown, lookup: unknown): [jid: string, Whereabouts] {
  return [someText(jid, Place.inCode(`${call}: the jid`)), readWhereabouts(lookup, Place.inCode(call))];
}

export async function job(runtime: Runtime, jid: string, lookup: JobLookup): Promise<JobDetail | null> {
  const entry = await findJob(runtime, ...readLookup('job', jid, lookup));
  if (!entry) return null;
  const excerpt = new Excerpt(ONE_PAGE);
  const summary = summarize(entry, excerpt);
  const stack = decodeBacktrace(entry.job?.fields.error_backtrace).slice(0, MOST_STACK_LINES);
  return {
    ...summary,
    why: await explain(runtime, entry, summary),
    fields: entry.job ? excerpt.record(otherFields(entry.job)) : {},
    stack: stack.map((line) => excerpt.text(line)),
    isCut: excerpt.isCut,
  };
}

function otherFields(job: StoredJob): object {
  return Object.fromEntries(Object.entries(exactFields(job)).filter(([name]) => !SHOWN_ELSEWHERE.has(name)));
}
