import { types } from 'node:util';
import { duration } from '../support/duration.js';
import type { Reader } from '../support/options.js';

/** When a job is due: `ms` after Redis gets it, or at that time by Redis's clock. */
export interface Timing {
  readonly kind: 'in' | 'at';
  readonly ms: number;
}

export const AT_ONCE: Timing = { kind: 'in', ms: 0 };

export const after: Reader<Timing> = (value, place) => ({ kind: 'in', ms: duration(value, place) });

export const at: Reader<Timing> = (value, place) =>
  types.isDate(value) && !Number.isNaN(value.getTime())
    ? { kind: 'at', ms: value.getTime() }
    : place.expected("a valid Date, such as new Date('2030-01-31T09:00:00Z')", value);
