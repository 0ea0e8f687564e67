import type { Capsule } from '../../server/capsule.js';

/** How many jobs of one worker and queue a capsule is running. */
export type Activity = [capsule: string, queue: string, worker: string, jobs: number];

/** A summary for the process's hash, so that statistics need not read each running job. */
export function activityOf(capsules: readonly Capsule[]): Activity[] {
  const groups = new Map<string, Activity>();
  for (const { name, manager } of capsules) {
    for (const { task } of manager.busy) {
      if (!task) continue;
      const { queue, worker } = task.job;
      const key = `${name} ${queue} ${worker}`;
      groups.set(key, [name, queue, worker, (groups.get(key)?.[3] ?? 0) + 1]);
    }
  }
  return [...groups.values()];
}
