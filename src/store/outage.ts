import { formatDuration } from '../support/duration.js';
import type { Log } from '../support/log.js';
import type { ConnectionOptions } from './connection.js';

/** Logs an outage once, and its end once. A socket that is replaced at the first try is no outage. */
export function outageLog(log: Log): Pick<ConnectionOptions, 'onFault' | 'onRecovery'> {
  let faults = 0;
  let since = 0;
  return {
    onFault(error, wasIdle) {
      if (wasIdle) return;
      if (++faults === 1) since = performance.now();
      if (faults === 2)
        log.error('Redis is unavailable. Trying again until it is back.', { reason: error.message });
    },
    onRecovery() {
      const outage = Math.round(performance.now() - since);
      if (faults >= 2) log.info(`Redis is back after ${formatDuration(outage)}`, { outageMs: outage });
      faults = 0;
    },
  };
}
