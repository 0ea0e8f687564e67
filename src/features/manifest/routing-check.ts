import type { Runtime } from '../../server/runtime.js';
import { MINUTE } from '../../support/duration.js';
import agreement from './agreement.lua.js';
import { routingDigest } from './manifest.js';

const INTERVAL = 5 * MINUTE;

/**
 * Returns a function for a client to call as it sends jobs. Now and then that sends a question along with
 * them, which nothing waits for. So it needs no timer, and is answered while the enqueue still is.
 */
export function routingCheck({ connection, config, log }: Runtime): () => void {
  let dueAt = 0;

  async function ask(): Promise<void> {
    const verdict = await connection.run<Buffer>(agreement, [routingDigest(config.router)]);
    if (String(verdict) === 'agrees') return;
    dueAt = Infinity;
    log.warn(
      "This app's routing differs from what the live servers publish, so its jobs may go to the wrong queues. " +
        'Give every process the same rules: `yardmaster routes` shows theirs.',
    );
  }

  return () => {
    if (performance.now() < dueAt) return;
    dueAt = performance.now() + INTERVAL;
    // If Redis is at fault, the enqueue will say so.
    ask().catch(() => {});
  };
}
