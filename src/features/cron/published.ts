import type { Connection } from '../../store/connection.js';
import read from './read.lua.js';

/** See entry.lua. */
export type Fields = Record<string, string | undefined> & { terms: string };

/** Redis's time, and by name the entries that servers have published. */
export async function readEntries(
  connection: Connection,
): Promise<{ now: number; entries: Record<string, Fields> }> {
  return JSON.parse(String(await connection.run(read, [])));
}
