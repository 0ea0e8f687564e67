import { byName, type WorkerInfo } from '../features/manifest/manifest.js';
import { TARGETS } from '../features/statistics/targets.js';
import { SECOND } from '../support/duration.js';
import { attemptsIn, type Evidence, perSecond, talliedNames } from './stats-evidence.js';
import type { WorkerStats } from './stats-types.js';

export function workerStats(evidence: Evidence): WorkerStats[] {
  const { depths, since, tallies, activity } = evidence;
  const workers = new Map<string, WorkerInfo | undefined>([
    ...talliedNames(evidence, 'worker').map((name) => [name, undefined] as const),
    ...evidence.workers.map((worker) => [worker.name, worker] as const),
  ]);
  const running = new Map<string, number>();
  for (const [, , name, jobs] of activity) running.set(name, (running.get(name) ?? 0) + jobs);

  return Array.from(workers, ([name, worker]): WorkerStats => {
    const urgency = worker?.attributes.urgency ?? 'low';
    const attempts = attemptsIn(tallies.get(`worker:${name}`));
    return {
      name,
      isKnown: worker !== undefined,
      queue: worker?.queue ?? null,
      urgency,
      featureCategory: worker?.attributes.featureCategory ?? null,
      waitTarget: TARGETS[urgency].wait,
      runTarget: TARGETS[urgency].run,
      outPerSecond: perSecond(attempts.processed, (depths.at - since) / SECOND),
      running: running.get(name) ?? 0,
      ...attempts,
    };
  }).sort(byName);
}
