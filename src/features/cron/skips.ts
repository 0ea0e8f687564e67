import type { ServerContext } from '../../server/context.js';
import skipScript from './skip.lua.js';

const REASONS = {
  overlap: 'an earlier job is still queued or running',
  duplicate: 'its job was dropped as a duplicate',
  missed: 'no server enqueued a job in time',
  changed: 'the entry had been removed, or its schedule has changed',
  paused: 'the entry is paused',
};

/** Ticks in a row that get no job. */
export interface Skip {
  readonly cause: keyof typeof REASONS;
  readonly first: number;
  readonly last: number;
  readonly count: number;
  /** The job that was in the way, if it is known. */
  readonly jid?: string;
}

export function oneTick(cause: Skip['cause'], tick: number, jid?: string): Skip {
  return { cause, first: tick, last: tick, count: 1, jid };
}

/** Every server comes to the same skip, and the first logs it. */
export async function recordSkip(context: ServerContext, name: string, skip: Skip): Promise<void> {
  const isFirst = await context.connection.run(skipScript, [crypto.randomUUID(), name, JSON.stringify(skip)]);
  if (isFirst) logSkip(context, name, skip);
}

export function logSkip(
  { log }: ServerContext,
  name: string,
  { cause, first, last, count, jid }: Skip,
): void {
  const ticks = count > 1 ? 'ticks' : 'a tick';
  log[cause === 'paused' ? 'info' : 'warn'](`Cron ${name} skipped ${ticks}, as ${REASONS[cause]}`, {
    cron: name,
    tick: new Date(last).toISOString(),
    ...(count > 1 && { firstTick: new Date(first).toISOString(), ticks: count }),
    ...(jid && { jid }),
  });
}
