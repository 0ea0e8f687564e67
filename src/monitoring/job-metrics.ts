// The metrics that come from servers' memory. They add up across processes.

import { groupBy, sum } from '../admin/lists.js';
import {
  at,
  BOUNDS,
  EXPIRED,
  FAILED,
  histogram,
  PROCESSED,
  RUN,
  type Tally,
  WAIT,
} from '../features/statistics/tally.js';
import type { Health, Reading } from '../features/statistics/vitals.js';
import { SECOND } from '../support/duration.js';
import { type Family, gauge, type Labels, type Sample } from './exposition.js';

/** Each is a series for every worker, so only some of the tally's are shown. The targets are among them. */
const SHOWN_BOUNDS = new Set([10, 100, 500, 1000, 2500, 10_000, 60_000, 300_000, 1_800_000]);

type Row = readonly [Labels, Tally];

export function jobFamilies(rows: readonly Row[]): Family[] {
  const counter = (name: string, help: string, value: (tally: Tally) => number): Family => ({
    name,
    type: 'counter',
    help,
    samples: rows.map(([labels, tally]) => [labels, value(tally)]),
  });
  const times = (name: string, help: string, start: number): Family => ({
    name,
    type: 'histogram',
    help,
    samples: rows.flatMap((row) => histogramSamples(row, start)),
  });
  const onTarget = (start: number) => (tally: Tally) => {
    const { count, missed } = histogram(tally, start);
    return count - missed;
  };
  return [
    counter('jobs_processed_total', 'Attempts that ended, failed ones too.', (tally) => at(tally, PROCESSED)),
    counter('jobs_failed_total', 'Attempts that failed.', (tally) => at(tally, FAILED)),
    counter('jobs_expired_total', 'Jobs dropped for having waited too long.', (tally) => at(tally, EXPIRED)),
    times('job_wait_seconds', 'From entering the queue to the start of an attempt.', WAIT),
    times('job_run_seconds', 'From the start of an attempt to its end.', RUN),
    counter(
      'job_waits_on_target_total',
      "Attempts that started within their urgency's target.",
      onTarget(WAIT),
    ),
    counter('job_runs_on_target_total', "Attempts that ran within their urgency's target.", onTarget(RUN)),
  ];
}

export function capsuleFamilies(capsules: Reading['capsules']): Family[] {
  const groups = groupBy(capsules, ({ name }) => name);
  const totals = (field: 'concurrency' | 'busy' | 'overrunning') =>
    Array.from(groups, ([capsule, group]): Sample => [{ capsule }, sum(group, (each) => each[field])]);
  return [
    gauge('slots', 'How many jobs can run at once.', totals('concurrency')),
    gauge('busy_slots', 'How many jobs are running.', totals('busy')),
    gauge(
      'overrunning_jobs',
      'How many jobs were aborted, and run on without a slot.',
      totals('overrunning'),
    ),
  ];
}

export function healthFamily({ obstacles }: Health): Family {
  return gauge('ready', 'Whether jobs are being fetched, as /ready says.', [
    [{}, Number(obstacles.length === 0)],
  ]);
}

function histogramSamples([labels, tally]: Row, start: number): Sample[] {
  const { count, sum, buckets } = histogram(tally, start);
  const samples: Sample[] = [];
  let within = 0;
  for (const [bucket, bound] of BOUNDS.entries()) {
    within += at(buckets, bucket);
    if (SHOWN_BOUNDS.has(bound)) samples.push([{ ...labels, le: String(bound / SECOND) }, within, '_bucket']);
  }
  samples.push([{ ...labels, le: '+Inf' }, count, '_bucket']);
  return [...samples, [labels, sum / SECOND, '_sum'], [labels, count, '_count']];
}
