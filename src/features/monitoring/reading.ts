import type { Urgency } from '../../routing/attributes.js';
import type { Tally } from '../statistics/tally.js';
import type { Health } from './vitals.js';

/** A server, in this process or in a cluster's child. What it returns is plain data. */
export interface Source {
  health(): Health;
  read(): Reading;
}

export interface Reading {
  readonly series: readonly Series[];
  readonly capsules: readonly {
    readonly name: string;
    readonly concurrency: number;
    readonly busy: number;
  }[];
}

/** The attempts of one worker's jobs from one queue, since the server started. */
export interface Series {
  readonly worker: string;
  readonly queue: string;
  readonly urgency: Urgency;
  readonly featureCategory: string;
  readonly tally: Tally;
}
