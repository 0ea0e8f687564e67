import type { Connection } from '../../store/connection.js';
import { findQueues, queueOf } from '../shelves/queues.js';
import claimedScript from './lua/claimed.lua.js';
import depthsScript from './lua/depths.lua.js';
import totalsScript from './lua/totals.lua.js';

const QUEUES_PER_CALL = 500;

/** How much is waiting in one queue. */
export interface Depth {
  /** Jobs in the queue, waiting for a server. */
  readonly enqueued: number;
  /** Jobs that were taken from it, and wait at a limit, a hold or a throttle. */
  readonly gated: number;
  /** How long its next job has waited, in milliseconds. 0 if it has none, and null if that job does not say. */
  readonly oldestWait: number | null;
}

export const EMPTY: Depth = { enqueued: 0, gated: 0, oldestWait: 0 };

/** What Redis has at this moment. */
export interface Depths {
  /** By Redis's clock, in milliseconds. */
  readonly at: number;
  readonly counts: Record<'processed' | 'failed' | 'expired' | 'scheduled' | 'retrying' | 'dead', number>;
  /** How many jobs have ever gone to the dead set. */
  readonly deaths: number;
  /** Only those that have jobs. */
  readonly queues: ReadonlyMap<string, Depth>;
}

export async function readDepths(connection: Connection): Promise<Depths> {
  const [totals, { filled }] = await Promise.all([
    connection.run<Buffer>(totalsScript, []),
    findQueues(connection),
  ]);
  const { at, deaths, gated: byQueue, ...counts } = JSON.parse(String(totals));
  const gated = new Map(Object.entries<number>(byQueue));
  const unread = [...new Set([...filled.map(queueOf), ...gated.keys()])];
  const queues = new Map<string, Depth>();
  while (unread.length > 0) {
    const depths = await connection.run<[number, number][]>(depthsScript, unread.slice(0, QUEUES_PER_CALL));
    for (const [enqueued, wait] of depths) {
      const name = unread.shift() as string;
      queues.set(name, { enqueued, gated: gated.get(name) ?? 0, oldestWait: wait < 0 ? null : wait });
    }
  }
  return { at, counts, deaths, queues };
}

export async function countClaimed(connection: Connection): Promise<number> {
  let [total, rank] = [0, 0];
  do {
    const [jobs, next] = await connection.run<[number, number]>(claimedScript, [rank]);
    [total, rank] = [total + jobs, next];
  } while (rank > 0);
  return total;
}
