import type { LiveProcess } from '../../features/manifest/processes.js';
import { liveProcesses } from '../../features/manifest/processes.js';
import type { Depths } from '../../features/statistics/depths.js';
import { countClaimed, readDepths } from '../../features/statistics/depths.js';
import { readDemand } from '../../features/statistics/overdue.js';
import { periodsOf, sumTallies } from '../../features/statistics/periods.js';
import { readSamples } from '../../features/statistics/samples.js';
import type { Runtime } from '../../server/runtime.js';
import { DAY, durationBetween, MINUTE, SECOND } from '../../support/duration.js';
import { options, Place } from '../../support/options.js';
import { sum } from '../lists.js';
import { activityIn, busyIn, capsulesOf } from '../processes/capsules.js';
import { sampleState } from '../search/sample.js';
import { readFleet } from '../workers.js';
import type { Evidence, Pool } from './evidence.js';
import { queueStats } from './queues.js';
import type { Stats, StatsOptions, Totals } from './types.js';
import { workerStats } from './workers.js';

const RATE_WINDOW = 30 * SECOND;
/** Beyond this, minutes would be too much to read for every worker. */
const LONGEST_BY_MINUTE = 10 * MINUTE;

const readOptions = options({ window: durationBetween(MINUTE, DAY) });

export async function stats(runtime: Runtime, given: StatsOptions): Promise<Stats> {
  const { window = 5 * MINUTE } = readOptions(given, Place.inCode('stats()'));
  const { connection } = runtime;
  const depths = await readDepths(connection);
  const periods = periodsOf(depths.at, window, LONGEST_BY_MINUTE);
  const [claimed, { processes, workers }, tallies, samples, queued] = await Promise.all([
    countClaimed(connection),
    readFleet(runtime),
    sumTallies(connection, periods),
    readSamples(connection, depths.at, RATE_WINDOW),
    sampleState(runtime, 'queued'),
  ]);
  const demand = await readDemand(connection, depths, { processes, workers });
  const since = periods[0]?.start ?? depths.at;
  const [pools, activity] = [poolsOf(processes), processes.flatMap(activityIn)];
  const evidence: Evidence = { depths, demand, since, workers, tallies, queued, samples, pools, activity };
  return {
    at: depths.at,
    since,
    sampled: queued.sampled,
    totals: addUp(depths, claimed, processes, pools),
    queues: queueStats(evidence),
    workers: workerStats(evidence),
  };
}

export async function totals({ connection }: Runtime): Promise<Pick<Stats, 'at' | 'totals'>> {
  const [depths, claimed, processes] = await Promise.all([
    readDepths(connection),
    countClaimed(connection),
    liveProcesses(connection),
  ]);
  return { at: depths.at, totals: addUp(depths, claimed, processes, poolsOf(processes)) };
}

function poolsOf(processes: readonly LiveProcess[]): Pool[] {
  return processes.flatMap((process) =>
    process.isQuiet ? [] : capsulesOf(process).map((capsule) => ({ ...capsule, identity: process.identity })),
  );
}

function addUp(
  depths: Depths,
  claimed: number,
  processes: readonly LiveProcess[],
  pools: readonly Pool[],
): Totals {
  const queues = [...depths.queues.values()];
  return {
    ...depths.counts,
    enqueued: sum(queues, ({ enqueued }) => enqueued),
    gated: sum(queues, ({ gated }) => gated),
    claimed,
    running: sum(processes, busyIn),
    slots: sum(pools, ({ concurrency }) => concurrency),
    processes: processes.length,
  };
}
