// Reads queues and sets in bounded slices, without changing them.
import type { Connection } from '../../store/connection.js';
import readQueue from './lua/read-queue.lua.js';
import readSet from './lua/read-set.lua.js';

export const SETS = { scheduled: 'schedule', retrying: 'retry' } as const;

export async function* scanSet(connection: Connection, state: keyof typeof SETS): AsyncGenerator<Buffer[]> {
  let cursor = '0';
  do {
    const [next, jobs] = await connection.run<[Buffer, Buffer[]]>(readSet, [SETS[state], cursor]);
    yield jobs;
    cursor = String(next);
  } while (cursor !== '0');
}

/**
 * Starts from the new end. Counted from there, a job's index can only rise, so none is skipped while servers
 * and producers are at work, though some may come twice.
 */
export async function* scanList(connection: Connection, list: string): AsyncGenerator<Buffer[]> {
  for (let read = 0, left = 1; left > 0; ) {
    const [size, jobs] = await connection.run<[number, Buffer[]]>(readQueue, [list, 'left', read]);
    yield jobs;
    read += jobs.length;
    left = size - read;
  }
}
