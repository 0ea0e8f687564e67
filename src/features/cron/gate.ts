import type { Task } from '../../server/task.js';
import { isRecord } from '../../support/options.js';
import type { Gate } from '../gates/gate.js';

/** Keeps two jobs of one entry from running at once, unless it allows `overlap`. */
export function cronGate({ ticket, stored }: Task): Gate | undefined {
  const tie = ticket.tied && stored.tie('cron');
  // Any client may have written the tie.
  if (!isRecord(tie) || tie.overlap || typeof tie.name !== 'string' || !/^[\w:.-]+$/.test(tie.name)) return;
  return { name: `cron:${tie.name}/`, family: `cron:${tie.name}`, limit: { most: 1 } };
}
