import { Cron, CronPattern } from 'croner';
import { matching, type Place, quote, type Reader } from '../../support/options.js';
import { Zone } from './zone.js';

/** Counting means visiting each tick, so a longer gap is reported as this many. */
const MOST_COUNTED = 1000;
/** Two schedules may interleave for ever, and share no tick. */
const MOST_COMPARED = 100;

/** Croner would also take a date, or a seventh field of years, and both of those run out. */
export const expression: Reader<string> = matching(
  /^\s*(@\w+|[^\s:]{1,200}(\s+[^\s:]{1,200}){4,5})\s*$/,
  "five cron fields such as '0 3 * * *', or six with seconds first",
);

/** The ticks of a cron expression in a time zone. Times are milliseconds since 1970. */
export class Schedule {
  /** Both as one text, to store and compare. */
  readonly timing: string;
  /** It reads the zone's clock as if that were UTC, which has no daylight saving. */
  readonly #cron: Cron;
  readonly #zone: Zone;
  readonly #isEveryHour: boolean;
  /** It names times of day, where another says how often. */
  readonly #isFixed: boolean;

  constructor(expression: string, timeZone: string) {
    this.timing = `${timeZone} ${expression}`;
    this.#cron = new Cron(expression, { utcOffset: 0 });
    this.#zone = new Zone(timeZone);
    const minutes = expression.trim().split(/\s+/).at(-5) ?? '';
    this.#isEveryHour = new CronPattern(expression).hour.every(Boolean);
    this.#isFixed = !this.#isEveryHour && !/[*?/]/.test(minutes);
  }

  static fromTiming(timing: string): Schedule {
    const space = timing.indexOf(' ');
    return new Schedule(timing.slice(space + 1), timing.slice(0, space));
  }

  /** Refuses an expression that cannot be read, or that has no tick. */
  static checked(expression: string, timeZone: string, place: Place): Schedule {
    let schedule: Schedule;
    try {
      schedule = new Schedule(expression, timeZone);
    } catch (error) {
      const reason = (error as Error).message.replace(/^\w+: /, '');
      place.refuse(`${quote(expression)} is no cron expression: ${reason}`);
    }
    if (schedule.next(Date.now()) < Infinity) return schedule;
    return place.refuse(`${quote(expression)} never fires. Check that its months have those days.`);
  }

  next(after: number): number {
    let tick = this.#nextMatch(after);
    while (this.#isFixed && tick < Infinity && this.#zone.isRepeated(tick)) tick = this.#nextMatch(tick);
    return tick;
  }

  /** The last tick after `after`, up to and including `until`. It halves the gap, however many ticks that has. */
  latest(after: number, until: number): number | undefined {
    let [latest, end] = [this.next(after), until];
    if (latest > until) return undefined;
    while (this.next(latest) <= end) {
      const middle = Math.floor((latest + end) / 2);
      const tick = this.next(middle);
      if (tick <= end) latest = tick;
      else end = middle;
    }
    return latest;
  }

  /** The same, of the ticks that `other` has too. */
  latestSharedWith(other: Schedule, after: number, until: number): number | undefined {
    let ours = this.latest(after, until);
    for (let tries = 0; ours !== undefined && tries < MOST_COMPARED; tries++) {
      const theirs = other.latest(after, ours);
      if (theirs === ours || theirs === undefined) return theirs;
      ours = this.latest(after, theirs);
    }
    return undefined;
  }

  /** The ticks after `after`, up to and including `until`. */
  *between(after: number, until: number): Generator<number> {
    for (let tick = this.next(after); tick <= until; tick = this.next(tick)) yield tick;
  }

  /** How many ticks lie strictly between two times. */
  count(after: number, before: number): number {
    let count = 0;
    for (const _ of this.between(after, before - 1)) if (++count === MOST_COUNTED) break;
    return count;
  }

  /** When the zone's clock next shows a time of the expression, or skips one. */
  #nextMatch(after: number, offset = this.#zone.offsetAt(after), since = after): number {
    const match = (this.#cron.nextRun(new Date(after + offset))?.getTime() ?? Infinity) - offset;
    const change = match < Infinity ? this.#zone.changeIn(since, match) : undefined;
    if (change === undefined) return match;
    const newOffset = this.#zone.offsetAt(change);
    const isSkipped = match < change + newOffset - offset;
    return isSkipped && !this.#isEveryHour ? change : this.#nextMatch(change - 1, newOffset, change);
  }
}
