import type { Reader } from './options.js';

type Unit = 'ms' | 's' | 'm' | 'h' | 'd' | 'w';

/** A length of time with its unit: `'500ms'`, `'30s'`, `'5m'`, `'1.5h'`, `'1h30m'`, `'7d'` or `'2w'`. */
export type Duration = `${number}${Unit}` | (string & {});

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const WEEK = 7 * DAY;

const UNITS: Record<Unit, number> = { w: WEEK, d: DAY, h: HOUR, m: MINUTE, s: SECOND, ms: 1 };
const NUMBER = String.raw`\d{1,20}(?:\.\d{1,20})?`;
const PART = new RegExp(`(${NUMBER}) ?(ms|[smhdw]) ?`, 'g');
const BARE_NUMBER = new RegExp(`^${NUMBER}$`);
const LONGEST = 36_500 * DAY;

/** Reads a {@link Duration} as milliseconds. */
export const duration: Reader<number> = (value, place) => {
  const written = typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';
  const isBare = BARE_NUMBER.test(written);
  if (isBare && !place.source.isText) {
    place.refuse(`needs a unit, since ${written} could mean either '${written}s' or '${written}ms'.`);
  }
  let total = 0;
  const unread = (isBare ? `${written}s` : written).replace(PART, (_part, amount: string, unit: Unit) => {
    total += Number(amount) * UNITS[unit];
    return '';
  });
  if (unread || !written) place.expected("a duration such as '500ms', '30s', '5m', '1h30m' or '7d'", value);
  return total <= LONGEST ? Math.round(total) : place.expected('a duration of 100 years at most', value);
};

/** A duration that is held to a range, such as a timer's. */
export function durationBetween(min: number, max: number): Reader<number> {
  return (value, place) => {
    const ms = duration(value, place);
    if (ms >= min && ms <= max) return ms;
    return place.expected(`from ${formatDuration(min)} to ${formatDuration(max)}`, value);
  };
}

/** For people, to two units: `250ms`, `4m 12s`. */
export function formatDuration(ms: number): string {
  let left = ms < 10 * SECOND ? Math.round(ms) : Math.round(ms / SECOND) * SECOND;
  if (left < SECOND) return `${left}ms`;
  if (left < MINUTE) return `${Number((left / SECOND).toFixed(1))}s`;
  const parts: string[] = [];
  for (const unit of ['d', 'h', 'm', 's'] as const) {
    const amount = Math.floor(left / UNITS[unit]);
    left -= amount * UNITS[unit];
    if (amount > 0) parts.push(`${amount}${unit}`);
  }
  return parts.slice(0, 2).join(' ');
}
