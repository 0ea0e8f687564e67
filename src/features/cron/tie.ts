import type { StoredJob } from '../../job/payload.js';
import { isRecord } from '../../support/options.js';

/** A job's tie to its entry. With no `tick`, an operator asked for it. */
export interface CronTie {
  name: string;
  tick?: number;
  /** How many ticks before this one came to nothing. */
  missed?: number;
  overlap: boolean;
}

export function tickOf(stored: StoredJob): Date | undefined {
  const tie = stored.tie('cron');
  return isRecord(tie) && typeof tie.tick === 'number' ? new Date(tie.tick) : undefined;
}
