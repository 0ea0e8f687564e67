import { byName } from '../../features/manifest/manifest.js';
import { type Demand, jobsIn, NO_DEMAND } from '../../features/statistics/overdue.js';
import { arrivals, type Change, changeOf } from '../../features/statistics/samples.js';
import { queueUrgencies, TARGETS } from '../../features/statistics/targets.js';
import { SECOND } from '../../support/duration.js';
import { groupBy, sum } from '../lists.js';
import type { Pool } from './evidence.js';
import { attemptsIn, type Evidence, perSecond, talliedNames } from './evidence.js';
import type { QueueStats } from './types.js';

export function queueStats(evidence: Evidence): QueueStats[] {
  const { demand, workers, activity } = evidence;
  const names = new Set([
    ...demand.keys(),
    ...activity.map(([, queue]) => queue),
    ...talliedNames(evidence, 'queue'),
  ]);
  const urgencyOf = queueUrgencies(workers);
  const running = groupBy(activity, ([, queue]) => queue);
  const pools = new Map(Array.from(names, (name) => [name, [] as Pool[]]));
  for (const pool of evidence.pools) for (const queue of pool.queues) pools.get(queue)?.push(pool);
  return Array.from(pools, ([name, pools]) => {
    const jobs = sum(running.get(name) ?? [], ([, , , jobs]) => jobs);
    return describeQueue({ name, urgency: urgencyOf(name), running: jobs }, pools, evidence);
  }).sort(worstFirst);
}

function describeQueue(
  { name, urgency, running }: Pick<QueueStats, 'name' | 'urgency' | 'running'>,
  pools: readonly Pool[],
  { demand, tallies, samples }: Evidence,
): QueueStats {
  const depth = demand.get(name) ?? NO_DEMAND;
  const waitTarget = TARGETS[urgency].wait;
  const [first, last] = [samples[0], samples.at(-1)];
  const change = first && last && first !== last ? changeOf(name, first, last) : undefined;
  return {
    name,
    urgency,
    ...depth,
    waitTarget,
    isLate: (depth.oldestWait ?? 0) > (waitTarget ?? Infinity),
    isUnserved: jobsIn(depth) > 0 && pools.length === 0,
    inPerSecond: change ? perSecond(arrivals(change), change.seconds) : null,
    outPerSecond: change ? perSecond(change.processed, change.seconds) : null,
    timeToDrain: timeToDrain(depth, change),
    running,
    slots: sum(pools, ({ concurrency }) => concurrency),
    busySlots: sum(pools, ({ busy }) => busy ?? 0),
    servedBy: [...new Set(pools.map(({ identity }) => identity))],
    ...attemptsIn(tallies.get(`queue:${name}`)),
  };
}

function timeToDrain({ enqueued, gated, overdue }: Demand, change: Change | undefined): number | null {
  if (enqueued + gated === 0) return overdue === 0 ? 0 : null;
  if (!change) return null;
  const [left, growth] = enqueued > 0 ? [enqueued, change.enqueuedGrowth] : [gated, change.gatedGrowth];
  return growth < 0 ? Math.ceil((left / -growth) * change.seconds * SECOND) : null;
}

function worstFirst(a: QueueStats, b: QueueStats): number {
  const lateness = ({ oldestWait, waitTarget }: QueueStats) => (oldestWait ?? 0) / (waitTarget ?? Infinity);
  return (
    Number(b.isUnserved) - Number(a.isUnserved) ||
    lateness(b) - lateness(a) ||
    b.enqueued + b.gated - (a.enqueued + a.gated) ||
    byName(a, b)
  );
}
