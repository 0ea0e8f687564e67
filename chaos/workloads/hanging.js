// Jobs that ignore their timeout. The retry needs the permit that the first run holds.
import { setTimeout as sleep } from 'node:timers/promises';

/** Longer than a job that runs on keeps its permit. */
const HANG = 12_000;

export function define(app) {
  return app.worker({
    name: 'Hanging',
    timeout: '100ms',
    retry: 10,
    concurrency: { limit: 1, key: (id) => id },
    retryIn: () => '50ms',
    perform: (job, _id, ms) => job.attempt === 1 && sleep(ms),
  });
}

export function produce({ workers: Hanging, random, offer }) {
  const ms = random.pick([HANG / 10, HANG]);
  return random.between(1, 8) === 1 && offer(1, ([id]) => Hanging.performAsync(id, ms));
}
