import type { Enqueued } from '../client/description.js';
import { LATEST_ON_TIME } from '../features/cron/plan.js';
import { type Fields, readEntries } from '../features/cron/published.js';
import { Schedule } from '../features/cron/schedule.js';
import steer from '../features/cron/steer.lua.js';
import type { CronTerms } from '../features/cron/table.js';
import { byName } from '../features/manifest/manifest.js';
import { liveProcesses } from '../features/manifest/processes.js';
import { label } from '../job/definition.js';
import { newJid } from '../job/jid.js';
import type { Runtime } from '../server/runtime.js';
import { YardmasterError } from '../support/errors.js';
import { Place } from '../support/options.js';
import { suggest } from '../support/suggest.js';

/** A cron entry as servers have published it. Times are milliseconds since 1970. */
export interface CronInfo extends CronTerms {
  /** As given to `app.cron()`. `runCron()`, `pauseCron()` and `resumeCron()` take it. */
  name: string;
  /** The live servers that have it and are not quiet. With none, they are all down or it was removed. */
  servers: number;
  /** True from `pauseCron()` until `resumeCron()`. */
  paused: boolean;
  /** Null while it is paused or has no server. */
  nextTick: number | null;
  /** The last tick that was enqueued or skipped. */
  lastTick: number | null;
  /** Null if it has never enqueued one. */
  lastJob: CronJob | null;
  /** Ticks that became jobs. */
  enqueued: number;
  /** Ticks that came while an earlier job was queued or running, or whose job was a duplicate. */
  skipped: number;
  /** Ticks that no server was there for, and that were not caught up. One gap counts as 1,000 at most. */
  missed: number;
}

/** The latest job of a cron entry. Times are milliseconds since 1970. */
export interface CronJob {
  /** For `app.admin.job()`, while it is unfinished or dead. */
  jid: string;
  /** That can be later than its tick, as after a catch-up. */
  enqueuedAt: number;
  /** It is `lost` once it is an hour overdue, and neither runs nor waits, as when another tool has deleted it. */
  result: 'unfinished' | 'done' | 'dead' | 'discarded' | 'dropped' | 'lost';
  /** Null while it is unfinished or lost. */
  endedAt: number | null;
}

const IN_NAME = Place.inCode('The name of the cron entry');

export async function cron({ connection }: Runtime): Promise<CronInfo[]> {
  const [{ now, entries }, processes] = await Promise.all([
    readEntries(connection),
    liveProcesses(connection),
  ]);
  const tables = processes.flatMap(({ fields, isQuiet }) =>
    isQuiet ? [] : new Set(fields.cron?.split(' ')),
  );
  return Object.entries(entries)
    .map(([name, fields]) => describe(name, fields, tables.filter((table) => table.has(name)).length, now))
    .sort(byName);
}

export async function runCron(runtime: Runtime, name: string): Promise<Enqueued> {
  const entry = (await cron(runtime)).find((each) => each.name === name);
  if (entry?.servers === 0) {
    throw new YardmasterError(
      'UNKNOWN_CRON',
      `No running server has cron ${name}, so none can enqueue its job. Start one that defines it.`,
    );
  }
  const wanted = newJid();
  const jid = await steerCron(runtime, name, 'run', wanted);
  return { jid, duplicate: jid !== wanted };
}

export async function steerCron(
  runtime: Runtime,
  name: string,
  action: 'pause' | 'resume' | 'run',
  jid = '',
): Promise<string> {
  const reply = await runtime.connection.run(steer, [label(name, IN_NAME), action, jid]);
  if (reply) return String(reply);
  const names = (await cron(runtime)).map((entry) => entry.name);
  const fix = names.length > 0 ? suggest(name, names) : 'Start one that defines it.';
  throw new YardmasterError('UNKNOWN_CRON', `No server has published cron ${name}. ${fix}`);
}

function describe(name: string, fields: Fields, servers: number, now: number): CronInfo {
  const terms: CronTerms = JSON.parse(fields.terms);
  const number = (field: string) => Number(fields[field] ?? 0);
  const paused = fields.paused !== undefined;
  const ticks = servers > 0 && !paused ? new Schedule(terms.schedule, terms.timeZone) : undefined;
  // A server that is stalled, or whose offers fail, has not told Redis of the ticks that it is missing.
  const reported = Math.max(number('cursor'), number('since'), number('missedUpTo'));
  const unreported = ticks?.count(reported, now - LATEST_ON_TIME) ?? 0;
  return {
    name,
    ...terms,
    servers,
    paused,
    nextTick: ticks?.next(now) ?? null,
    lastTick: number('lastTick') || null,
    lastJob: lastJob(fields),
    enqueued: number('enqueued'),
    skipped: number('ticks') - number('enqueued'),
    missed: number('missed') + unreported,
  };
}

function lastJob({ jid, enqueuedAt, result, endedAt }: Fields): CronJob | null {
  if (!jid) return null;
  return {
    jid,
    enqueuedAt: Number(enqueuedAt),
    result: (result as CronJob['result']) ?? 'unfinished',
    endedAt: Number(endedAt) || null,
  };
}
