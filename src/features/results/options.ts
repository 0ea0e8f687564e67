import { DAY, type Duration, durationBetween, HOUR } from '../../support/duration.js';
import type { Reader } from '../../support/options.js';

export interface ResultOptions {
  /** Keeps each job's status and outcome, for `status()` and `result()`, this long after it ends. `true`: an hour. */
  keepResult?: boolean | Duration;
}

/** A job's tie to its record: for how many milliseconds that outlives the job, or false if there is none. */
export type Keep = number | false;

const span = durationBetween(1, 365 * DAY);

const keepResult: Reader<Keep> = (value, place) =>
  typeof value === 'boolean' ? value && HOUR : span(value, place);

export const RESULT_OPTIONS = { keepResult };
