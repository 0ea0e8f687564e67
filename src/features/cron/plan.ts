// Decides which of the ticks that have fallen due get a job. Times are milliseconds since 1970.
import { MINUTE } from '../../support/duration.js';
import { Schedule } from './schedule.js';
import type { Skip } from './skips.js';
import type { CronEntry } from './table.js';

/** A tick that is later than this was missed, though its server was up: Redis was away, or the host slept. */
export const LATEST_ON_TIME = MINUTE;

/** An entry as Redis has it. entry.lua describes the fields. */
export interface View {
  readonly now: number;
  readonly cursor: number;
  readonly missedUpTo: number;
  readonly since: number;
  readonly former?: { timing: string; since: number; ended: number };
  readonly isPaused: boolean;
  /** The jid of the last job, while that is on its way to its first run, or in it. */
  readonly pending?: string;
  /** One of its jobs has the permit to run, or too many wait for it. */
  readonly isGateBusy: boolean;
  readonly request?: string;
  readonly hasDeaths: boolean;
}

export interface Plan {
  /** The ticks to offer, in order. */
  readonly offers: readonly number[];
  readonly skips: readonly Skip[];
}

/** For a server that has just taken up the entry, and so was not there for any tick. */
export function planCatchUp(entry: CronEntry, view: View): Plan {
  const { ticks, terms } = entry;
  const { now, since, former, isPaused } = view;
  const after = Math.max(view.cursor, view.missedUpTo);
  const latest = ticks.latest(Math.max(after, since), now);
  const catchesUp = terms.catchUp && !isPaused;
  const cause = isPaused ? 'paused' : 'missed';

  const offers = catchesUp && latest !== undefined ? [latest] : [];
  const skips = skipsIn(ticks, Math.max(after, since), now, cause, offers[0]);
  if (!former) return { offers, skips };

  // A tick from before this definition runs only if the entry had it then too.
  const [had, from] = [Schedule.fromTiming(former.timing), Math.max(after, former.since)];
  const shared = ticks.latestSharedWith(had, from, since);
  const wasHad = shared !== undefined && shared <= former.ended;
  if (catchesUp && wasHad && latest === undefined) offers.push(shared);
  return { offers, skips: [...skipsIn(had, from, since, wasHad ? cause : 'changed', offers[0]), ...skips] };
}

/** For a server that has had the entry since `startedAt`, and has dealt with the ticks up to `reached`. */
export function planTicks({ ticks, terms }: CronEntry, view: View, startedAt: number, reached: number): Plan {
  const { now, isPaused } = view;
  const after = Math.max(view.cursor, reached);
  const isOnTime = (tick: number) => tick > now - LATEST_ON_TIME;
  const unlogged = Math.max(view.cursor, view.missedUpTo, startedAt);
  if (isPaused) return { offers: [], skips: skipsIn(ticks, unlogged, now, 'paused') };

  const latest = ticks.latest(after, now);
  if (latest === undefined) return { offers: [], skips: [] };
  // After a short stall, an entry whose jobs may overlap loses none.
  const first = terms.overlap && isOnTime(ticks.next(after)) ? ticks.next(after) : latest;
  const offers = isOnTime(latest) || terms.catchUp ? [...ticks.between(first - 1, now)] : [];
  return { offers, skips: skipsIn(ticks, unlogged, (offers[0] ?? now + 1) - 1, 'missed') };
}

/** The ticks after `after`, up to and including `until`, but for the one that is `offered`. */
function skipsIn(
  ticks: Schedule,
  after: number,
  until: number,
  cause: Skip['cause'],
  offered?: number,
): Skip[] {
  const latest = ticks.latest(after, until);
  const last = latest !== undefined && latest === offered ? ticks.latest(after, latest - 1) : latest;
  if (last === undefined) return [];
  const isAmong = offered !== undefined && offered > after && offered < last;
  return [{ cause, first: ticks.next(after), last, count: ticks.count(after, last + 1) - Number(isAmong) }];
}
