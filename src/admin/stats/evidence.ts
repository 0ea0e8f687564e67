import type { WorkerInfo } from '../../features/manifest/manifest.js';
import type { Depths } from '../../features/statistics/depths.js';
import type { Demand } from '../../features/statistics/overdue.js';
import type { Activity } from '../../features/statistics/reporter.js';
import type { Sample } from '../../features/statistics/samples.js';
import {
  at,
  EXPIRED,
  FAILED,
  PROCESSED,
  RUN,
  type Tally,
  timings,
  WAIT,
} from '../../features/statistics/tally.js';
import type { CapsuleInfo } from '../processes/capsules.js';
import type { SampledJobs } from '../search/sample.js';
import type { Attempts } from './types.js';

export interface Pool extends CapsuleInfo {
  readonly identity: string;
}

/** All that `stats()` has read from Redis. */
export interface Evidence {
  readonly depths: Depths;
  readonly demand: ReadonlyMap<string, Demand>;
  readonly since: number;
  readonly workers: readonly WorkerInfo[];
  /** By `queue:NAME` and `worker:NAME`. */
  readonly tallies: ReadonlyMap<string, Tally>;
  readonly queued: SampledJobs;
  readonly samples: readonly Sample[];
  /** The capsules that are taking jobs. */
  readonly pools: readonly Pool[];
  readonly activity: readonly Activity[];
}

/** The queues or the workers that had attempts in the window. */
export function talliedNames({ tallies }: Evidence, kind: 'queue' | 'worker'): string[] {
  return [...tallies.keys()].flatMap((name) => (name.startsWith(kind) ? name.slice(kind.length + 1) : []));
}

export function attemptsIn(tally: Readonly<Tally> = []): Attempts {
  const [processed, failed] = [at(tally, PROCESSED), at(tally, FAILED)];
  return {
    processed,
    failed,
    expired: at(tally, EXPIRED),
    failureRate: processed > 0 ? failed / processed : null,
    wait: timings(tally, WAIT),
    runTime: timings(tally, RUN),
  };
}

export function perSecond(count: number, seconds: number): number {
  return Math.round((count / seconds) * 1000) / 1000;
}
