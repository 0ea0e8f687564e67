// Cron has no leader. Every server runs a ticker for each entry of this table, and offers each tick as an ordinary
// enqueue with a tie. Redis keeps a cursor for the entry, takes the first offer and drops the others (tick.lua), and
// follows the job to its end, so that the next tick can be skipped while it is queued or running (follow.lua).
import type { Client } from '../../client/client.js';
import { type JobDescription, jobOf } from '../../client/description.js';
import { label } from '../../job/definition.js';
import type { StoredJob } from '../../job/payload.js';
import type { Runtime } from '../../server/runtime.js';
import { YardmasterError } from '../../support/errors.js';
import { boolean, isRecord, options, Place } from '../../support/options.js';
import { expression, Schedule } from './schedule.js';
import { timeZone } from './zone.js';

/** For `app.cron()`. */
export interface CronOptions {
  /** Five fields, as in `'0 3 * * *'`, six with seconds first, or a nickname such as `'@daily'`. */
  schedule: string;
  /** An IANA name, such as `'Europe/Berlin'`. Default: `'UTC'`, whatever the host's zone. */
  timeZone?: string;
  /** What each tick enqueues, made by `W.job()`. */
  job: JobDescription;
  /** Lets its jobs run at once, so slow ones can pile up. Default: false, which skips a tick while one is queued or running. */
  overlap?: boolean;
  /** After a time with no server, runs the latest missed tick, once. Turn it off if late is worse than never. Default: true. */
  catchUp?: boolean;
}

/** An entry as servers publish it. It has no arguments, which may be private. */
export interface CronTerms extends Required<Omit<CronOptions, 'job'>> {
  /** The name of the worker whose job it enqueues. */
  worker: string;
}

export interface CronEntry {
  readonly name: string;
  readonly terms: CronTerms;
  readonly ticks: Schedule;
  readonly job: JobDescription;
}

/** A job's tie to its entry. It has a `tick`, or else `askedAt`, when an operator asked for it. */
export interface CronTie {
  name: string;
  tick?: number;
  askedAt?: number;
  overlap: boolean;
}

const tables = new WeakMap<Runtime['registry'], Map<string, CronEntry>>();

/** An app's entries, by name. */
export function cronTable({ registry }: Runtime): Map<string, CronEntry> {
  const table = tables.get(registry) ?? new Map();
  tables.set(registry, table);
  return table;
}

export function defineCron(runtime: Runtime, client: Client, givenName: unknown, given: unknown): void {
  const entry = readEntry(label(givenName, Place.inCode('app.cron(): the name')), given, client);
  const table = cronTable(runtime);
  if (table.has(entry.name) && !runtime.config.hotReload) {
    throw new YardmasterError(
      'DUPLICATE_CRON',
      `Cron ${entry.name} is defined twice. Rename one, or set hotReload: true if a development server loads the module again.`,
    );
  }
  table.set(entry.name, entry);
}

function readEntry(name: string, given: unknown, client: Client): CronEntry {
  const place: Place = Place.inCode(`Cron ${name}`);
  const shape = { schedule: expression, timeZone, job: jobOf(client), overlap: boolean, catchUp: boolean };
  const { schedule, job, ...rest } = options(shape)(given, place);
  if (!schedule) place.refuse("needs a schedule, such as schedule: '0 3 * * *'.");
  if (!job) place.refuse('needs a job, such as job: SendReport.job().');
  // Arguments that cannot be stored are an error now, and not at the first tick.
  job.encode();

  const terms = { schedule, timeZone: 'UTC', overlap: false, catchUp: true, ...rest, worker: job.worker };
  return { name, terms, job, ticks: Schedule.checked(schedule, terms.timeZone, place.at('schedule')) };
}

export function tickOf(stored: StoredJob): Date | undefined {
  const tie = stored.tie('cron');
  return isRecord(tie) && typeof tie.tick === 'number' ? new Date(tie.tick) : undefined;
}
