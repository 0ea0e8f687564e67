import type { Definition } from '../../job/definition.js';
import type { Observer } from '../../server/observer.js';
import { hasLimits } from './gate.js';

const warned = new WeakSet<Definition>();

/** `RetryLater` with `pauseKey` closes a worker's limits (pass.ts), so it is a mistake in a worker that has none. */
export const keyPauses: Observer = {
  attempted({ worker, job }, verdict) {
    if (!verdict?.request?.pauseKey || hasLimits(worker) || warned.has(worker)) return;
    warned.add(worker);
    job.log.warn(
      `pauseKey put off only this job, as ${worker.name} has no key to close. Give it a concurrency or rateLimit.`,
    );
  },
};
