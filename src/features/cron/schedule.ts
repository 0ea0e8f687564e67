import { Cron } from 'croner';
import { matching, type Place, quote, type Reader, text } from '../../support/options.js';

/** Counting means visiting each tick, so a longer gap is reported as this many. */
const MOST_COUNTED = 1000;

/** Croner would also take a date, or a seventh field of years, and both of those run out. */
export const expression: Reader<string> = matching(
  /^\s*(@\w+|[^\s:]{1,200}(\s+[^\s:]{1,200}){4,5})\s*$/,
  "five cron fields such as '0 3 * * *', or six with seconds first",
);

export const timeZone: Reader<string> = (value, place) => {
  const name = text(value, place);
  try {
    new Intl.DateTimeFormat('en', { timeZone: name });
    return name;
  } catch {
    return place.expected("a time zone such as 'Europe/Berlin'", value);
  }
};

/** The ticks of a cron expression in a time zone. Times are milliseconds since 1970. */
export class Schedule {
  readonly #cron: Cron;

  constructor(expression: string, timeZone: string) {
    this.#cron = new Cron(expression, { timezone: timeZone });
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
    return this.#cron.nextRun(new Date(after))?.getTime() ?? Infinity;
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

  /** How many ticks lie strictly between two times. */
  count(after: number, before: number): number {
    let count = 0;
    for (let tick = this.next(after); tick < before && count < MOST_COUNTED; tick = this.next(tick)) count++;
    return count;
  }
}
