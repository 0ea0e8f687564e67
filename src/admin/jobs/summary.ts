import { batchIdOf } from '../../features/batches/job-batch.js';
import type { JobState } from '../../features/shelves/shelves.js';
import type { Entry } from '../../features/shelves/slice.js';
import type { StoredJob } from '../../job/payload.js';
import { storedError } from '../../job/stored-error.js';
import { SECOND } from '../../support/duration.js';
import { Excerpt, type Json, type Room } from '../../support/mask.js';
import { isRecord } from '../../support/options.js';
import { type ErrorDetails, mapTexts } from '../../support/thrown.js';
import { exactFields, lastFailedAt, toTime } from './fields.js';

/** A job in a listing. Secrets are masked, integers beyond 2^53 are strings, and times are in milliseconds. */
export interface JobSummary {
  /** For an entry that is not a job, `invalid-` and a digest, which `job()` and `delete()` accept. */
  readonly jid: string;
  /** Pass it to `job()` with `queue`, and only that place is searched. */
  readonly state: JobState;
  /** Null for an entry that is not a job. */
  readonly worker: string | null;
  /** Where it is, or will go when it is due. */
  readonly queue: string | null;
  /** Masked, and perhaps cut, so not fit to enqueue again. */
  readonly args: Json[];
  /** Masked and cut as `args` are. */
  readonly context: Record<string, Json>;
  /** How many of its attempts have failed. */
  readonly failures: number;
  /** That of its latest failure. */
  readonly error: ({ readonly class: string; readonly message: string } & ErrorDetails) | null;
  /** When its client made it. Null if that did not say. */
  readonly createdAt: number | null;
  /** When it last entered its queue. Null if it never has, or its client did not say. */
  readonly enqueuedAt: number | null;
  /** The latest failure. */
  readonly failedAt: number | null;
  /** When a scheduled or retrying job goes to its queue. */
  readonly dueAt: number | null;
  /** When a dead job entered the dead set. */
  readonly diedAt: number | null;
  /** The identity of the server that has a running job. */
  readonly process: string | null;
  /** The id of its batch. */
  readonly batch: string | null;
  /** Its size in Redis. */
  readonly bytes: number;
  /** Whether `…` stands for something that was left out. */
  readonly isCut: boolean;
  /** The text of an entry that is not a job. */
  readonly invalid: string | null;
}

const ONE_ROW: Room = { longestText: 200, characters: 2000 };

export function summarize(entry: Entry, excerpt = new Excerpt(ONE_ROW)): JobSummary {
  const { job, queue, score, bytes } = entry;
  const { state, name } = entry.slice.shelf;
  const [context, batch] = [job && exactFields(job).context, job && batchIdOf(job)];
  const scoreTime = toTime(score === undefined ? undefined : score * SECOND);
  return {
    jid: excerpt.text(entry.jid),
    state,
    worker: job ? excerpt.text(job.workerName) : null,
    queue: queue === undefined ? null : excerpt.text(queue),
    args: excerpt.list(job?.args ?? []),
    context: isRecord(context) ? excerpt.record(context) : {},
    failures: job?.failures ?? 0,
    error: job ? errorOf(job, excerpt) : null,
    createdAt: toTime(job?.time('created_at')),
    enqueuedAt: toTime(job?.time('enqueued_at')),
    failedAt: toTime(lastFailedAt(job)),
    dueAt: state === 'dead' ? null : scoreTime,
    diedAt: state === 'dead' ? scoreTime : null,
    process: state === 'running' ? (name.split(' ', 1)[0] as string) : null,
    batch: batch ? excerpt.text(batch) : null,
    bytes: bytes.length,
    invalid: job ? null : excerpt.text(String(bytes)),
    isCut: excerpt.isCut,
  };
}

function errorOf(job: StoredJob, excerpt: Excerpt): JobSummary['error'] {
  const error = storedError(job);
  if (!error) return null;
  const { name, ...rest } = mapTexts(error, (text) => excerpt.text(text));
  return { class: name, ...rest };
}
