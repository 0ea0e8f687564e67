// Jobs that take long enough to meet several faults, and checkpoint as they go.
import { setTimeout as sleep } from 'node:timers/promises';

const STEPS = 60;

export function define(app) {
  return app.worker({
    name: 'Long',
    retry: 0,
    async perform(job) {
      for (let step = job.cursor ?? 0; step < STEPS; await job.checkpoint(++step)) await sleep(100);
    },
  });
}

export function produce({ workers: Long, random, offer }) {
  return random.between(1, 8) === 1 && offer(1, ([id]) => Long.performAsync(id));
}
