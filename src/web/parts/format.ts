import type { Coverage } from '../../admin/search/sample.js';
import { counted, percentage } from '../../admin/words.js';
import { formatDuration } from '../../support/duration.js';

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
export const percent = known(percentage);

/** A sample that met none does not show that there are none. */
export function estimate(value: number, isSampled: boolean): string {
  if (!isSampled) return count(value);
  return value > 0 ? `~${ESTIMATE.format(value)}` : '?';
}

export function jobs(value: number): string {
  return counted(value, 'job');
}

export function coverage({ sampled, examined }: Coverage): string | undefined {
  return sampled ? `~ is estimated from a sample of ${count(examined)} jobs` : undefined;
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
