// What a job remembers of the crashes that it was present at. Most of those are a neighbour's doing, so they count
// towards its death only if something singled it out, or if there were very many.
import { StoredJob } from '../job/payload.js';
import { SECOND } from '../support/duration.js';
import { YardmasterError } from '../support/errors.js';
import { type Amendments, amended, type Move, type Ticket, TO_HEAD } from './claim.js';
import { ticketName } from './settlement.js';

/** After this many, a job is tried alone. */
export const SUSPECT_AFTER = 2;
/** After this many, jobs that keep crashing together are put off by random and growing times, to part them. */
const PARTED_AFTER = 10;
const MOST_CRASHES = 25;

/** What singles a job out: it ran alone, or the error came from its code. */
export type Evidence = 'alone' | 'traced';

/** Who a crash is held against: some evidence and the name of a ticket, or nobody. */
export type Blame = `${Evidence} ${string}` | 'nobody';

/** The edits that make a job forget its crashes. */
export const NO_CRASHES = {
  crashes: undefined,
  crashed_at: undefined,
  lone_crashes: undefined,
  traced_crashes: undefined,
};

export function blameOn(ticket: Ticket, evidence: Evidence): Blame {
  return `${evidence} ${ticketName(ticket)}`;
}

export function crashesOf(job: StoredJob): number {
  return job.integer('crashes') ?? 0;
}

/** The processes that ended while the job ran alone in them. */
export function loneCrashesOf({ fields }: StoredJob): unknown[] {
  return Array.isArray(fields.lone_crashes) ? fields.lone_crashes : [];
}

/** How many crashes have singled the job out. */
export function strikesOf(job: StoredJob): number {
  return loneCrashesOf(job).length + (job.integer('traced_crashes') ?? 0);
}

/** The claimed job with its latest counts. */
export function asAmended(ticket: Ticket): StoredJob | undefined {
  const job = StoredJob.skim(Buffer.from(amended(ticket) ?? ticket.bytes));
  return job instanceof StoredJob ? job : undefined;
}

export interface Crash {
  readonly identity: string;
  /** In milliseconds. */
  readonly at: number;
  readonly blame: Blame | undefined;
}

/** Amends the ticket of a job that was present at a crash, and returns where it goes. */
export function countCrash(ticket: Ticket, { identity, at, blame }: Crash): Move {
  const job = asAmended(ticket);
  const evidence = (['alone', 'traced'] as const).find((each) => blame === blameOn(ticket, each));
  const isExplained = !evidence && blame?.startsWith('traced');
  if (!job || isExplained) return TO_HEAD;

  const crashes = crashesOf(job) + 1;
  const traced = (job.integer('traced_crashes') ?? 0) + Number(evidence === 'traced');
  ticket.amendments = {
    ...ticket.amendments,
    crashes: String(crashes),
    crashed_at: (at / SECOND).toFixed(3),
    ...(evidence === 'alone' && { lone_crashes: JSON.stringify([...loneCrashesOf(job), identity]) }),
    ...(traced > 0 && { traced_crashes: String(traced) }),
  };
  if (crashes < PARTED_AFTER || crashes >= MOST_CRASHES || evidence) return TO_HEAD;

  ticket.tied ??= job.tied;
  const delay = Math.ceil(Math.random() * 2 ** (crashes - PARTED_AFTER) * SECOND);
  return { to: 'schedule', delay, json: job.with({ queue: ticket.claim.queue }) };
}

/** A cursor other than the one that the run began with is progress, and clears all but traced crashes. */
export function crashesAtCheckpoint(job: StoredJob, cursor: string): Amendments {
  if (!crashesOf(job)) return {};
  if (cursor !== JSON.stringify(job.fields.cursor)) return { crashes: '0', lone_crashes: '[]' };
  return { crashes: String(crashesOf(job)), lone_crashes: JSON.stringify(loneCrashesOf(job)) };
}

/** How many crashes the job has had beyond its last. Negative while it may run again. */
export function crashesPastLimit(job: StoredJob, maxCrashes: number): number {
  return Math.max(
    strikesOf(job) - maxCrashes,
    crashesOf(job) - Math.max(MOST_CRASHES, maxCrashes + SUSPECT_AFTER),
  );
}

/** The edits for the dead set, from which any tool may send the job back. */
export function crashesAtDeath(job: StoredJob): Record<string, number | undefined> {
  return { ...NO_CRASHES, crashes: Math.min(crashesOf(job), PARTED_AFTER) };
}

export function crashError(job: StoredJob, maxCrashes: number): YardmasterError {
  const finding =
    strikesOf(job) >= maxCrashes
      ? `its process crashed ${strikesOf(job)} times while it ran alone or was on trial, or of an error from its code.`
      : `its process crashed ${crashesOf(job)} times while it made no progress.`;
  return new YardmasterError(
    'PROCESS_CRASHED',
    `The job was killed by crashes: ${finding} Look for a call that exits, runs out of memory or blocks for ever, or a promise that nothing awaits.`,
  );
}
