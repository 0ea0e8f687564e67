// Taking jobs out of the middle of a queue splits it for a while: see store/lua/front.lua.
import type { Connection } from '../../store/connection.js';
import { isOutage, type Lock } from './lock.js';
import mendScript from './lua/mend.lua.js';
import readOldestScript from './lua/read-oldest.lua.js';

/** Makes a split queue one list again. */
export async function mend(lock: Lock, queue: string): Promise<void> {
  let left: number;
  do left = await lock.step<number>(mendScript, [queue]);
  while (left > 0);
}

/** Does `work`, and mends the queue whatever happens. With Redis away, that is left to a server or a rerun. */
export async function whileSplit(lock: Lock, queue: string, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!isOutage(error)) await mend(lock, queue);
    throw error;
  }
  await mend(lock, queue);
}

/** The next jobs to be sifted, and how many there are in all. Those in the front have been. */
export function readOldest(connection: Connection, queue: string): Promise<[size: number, jobs: Buffer[]]> {
  return connection.run(readOldestScript, [queue]);
}
