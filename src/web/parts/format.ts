import { formatDuration, SECOND } from '../../support/duration.js';

/** For a figure that is not known, which is never shown as a zero. */
export const UNKNOWN = '–';

const WHOLE = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
const ESTIMATE = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });
const ROUGH = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 2 });

type Figure = number | null | undefined;

function known(format: (value: number) => string): (value: Figure) => string {
  return (value) => (value === null || value === undefined ? UNKNOWN : format(value));
}

export const count = known(WHOLE.format);
export const span = known(formatDuration);
export const perSecond = known((rate) => `${(rate < 10 ? ROUGH : WHOLE).format(rate)}/s`);

/** Only all is 100%, and only none is 0%. */
export const percent = known((share) => {
  if (share > 0 && share < 0.01) return '<1%';
  return `${share < 1 ? Math.min(99, Math.round(share * 100)) : 100}%`;
});

export function estimate(value: number, isSampled: boolean): string {
  return isSampled && value > 0 ? `~${ESTIMATE.format(value)}` : count(value);
}

export function jobs(value: number): string {
  return `${count(value)} ${value === 1 ? 'job' : 'jobs'}`;
}

export function relative(at: number, now: number): string {
  const distance = Math.round(Math.abs(at - now) / SECOND) * SECOND;
  if (distance === 0) return 'now';
  return at > now ? `in ${span(distance)}` : `${span(distance)} ago`;
}

export function exactTime(at: number): string {
  return new Date(at).toISOString().replace('T', ' ').replace(/\..*/, ' UTC');
}

/** `0.tenant` reads as `tenant`, and a plain first argument as `[0]`. */
export function argumentName(path: string): string {
  return /^\d+$/.test(path) ? `[${path}]` : path.replace(/^\d+\./, '');
}

export function capitalized(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}
