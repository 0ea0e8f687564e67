// Jobs that are still running when a fault strikes. Some stop when they are aborted, and some do not.
import { setTimeout as sleep } from 'node:timers/promises';

export function define(app) {
  return app.worker({
    name: 'Slow',
    perform: (job, _id, ms, heedsSignal) => sleep(ms, undefined, heedsSignal ? { signal: job.signal } : {}),
  });
}

export function produce({ workers: Slow, random, offer }) {
  const [ms, heedsSignal] = [random.between(50, 2000), random.pick([true, false])];
  return offer(2, (ids) => Slow.performBulk(ids.map((id) => [id, ms, heedsSignal])));
}
