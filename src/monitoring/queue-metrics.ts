// The metrics that come from Redis. Every process reports the same, so they must not be added up.

import { liveProcesses } from '../features/manifest/processes.js';
import { mergeWorkers, publishedManifests } from '../features/manifest/published.js';
import { readDepths } from '../features/statistics/depths.js';
import { type Demand, readDemand } from '../features/statistics/overdue.js';
import { queueUrgencies, TARGETS } from '../features/statistics/targets.js';
import type { Connection } from '../store/connection.js';
import { SECOND } from '../support/duration.js';
import { within } from '../support/sleeper.js';
import { type Family, gauge, type Sample } from './exposition.js';

/** A scrape matters most in an outage, so it does not wait one out. */
const LONGEST_READ = 2 * SECOND;

/** Without Redis the figures are left out, since zeros would tell an autoscaler that all is well. */
export async function queueFamilies(connection: Connection): Promise<Family[]> {
  const reading = read(connection).catch(() => []);
  const families = (await within(LONGEST_READ, reading)) ? await reading : [];
  return [
    gauge('redis_up', 'Whether Redis answered this scrape.', [[{}, Number(families.length > 0)]]),
    ...families,
  ];
}

async function read(connection: Connection): Promise<Family[]> {
  const [depths, processes] = await Promise.all([readDepths(connection), liveProcesses(connection)]);
  const workers = mergeWorkers(await publishedManifests(connection, processes));
  const queues = await readDemand(connection, depths, { workers, processes });
  const urgencyOf = queueUrgencies(workers);
  const each = (value: (demand: Demand, target: number | null) => number | null) =>
    [...queues].flatMap(([queue, demand]): Sample[] => {
      const urgency = urgencyOf(queue);
      const figure = value(demand, TARGETS[urgency].wait);
      return figure === null ? [] : [[{ queue, urgency }, figure]];
    });
  const seconds = (ms: number | null) => ms && ms / SECOND;
  return [
    gauge(
      'queue_jobs',
      'Jobs waiting for a server, overdue ones too.',
      // A sample that met none does not show that there are none.
      each(({ enqueued, overdue }) => enqueued + (overdue ?? 1)),
    ),
    gauge(
      'queue_estimated',
      'Whether the jobs and the wait are estimated from a sample.',
      each(({ isEstimate }) => Number(isEstimate)),
    ),
    gauge(
      'queue_gated_jobs',
      'Jobs waiting at a limit, a hold or a throttle.',
      each(({ gated }) => gated),
    ),
    gauge(
      'queue_wait_seconds',
      "How long the queue's next job has waited.",
      each(({ oldestWait }) => seconds(oldestWait)),
    ),
    gauge(
      'queue_wait_target_seconds',
      'The target of its most urgent worker.',
      each((_depth, target) => seconds(target)),
    ),
    gauge(
      'set_jobs',
      'Jobs that are scheduled, retrying or dead.',
      (['scheduled', 'retrying', 'dead'] as const).map((set) => [{ set }, depths.counts[set]]),
    ),
    {
      name: 'deaths_total',
      type: 'counter',
      help: 'Jobs that have gone to the dead set.',
      samples: [[{}, depths.deaths]],
    },
  ];
}
