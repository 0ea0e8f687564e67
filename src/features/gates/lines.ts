// Lets operators' tools find the lines at gates, and take chosen jobs out of turn.
import { newJid } from '../../job/jid.js';
import type { Tied } from '../../job/payload.js';
import type { Connection } from '../../store/connection.js';
import { scanTexts } from '../../store/scan.js';
import editScript from './edit-lines.lua.js';
import findScript from './find-lines.lua.js';

/** As in line.lua. */
export const PLACE_LENGTH = 19;

export interface LineEdit {
  /** The job's queue and its gates. */
  readonly line: string;
  /** Its place and then its bytes, as the line has it. */
  readonly member: Buffer;
  /** Its new queue and JSON. It keeps its gates and its place. Without this, the job is dropped. */
  readonly move?: { readonly to: string; readonly json: string };
  /** A dropped job's ties, which are freed. */
  readonly tied?: Tied;
}

/** Edits up to a few hundred jobs, atomically. Resolves to the edits that were made: the other jobs had left. */
export async function editLines<Edit extends LineEdit>(
  connection: Connection,
  edits: readonly Edit[],
): Promise<Edit[]> {
  const args = edits.flatMap(({ line, member, move, tied = ['', ''] }) => [
    line,
    member,
    ...(move ? ['move', move.to, move.json] : ['drop', ...tied]),
  ]);
  const made = await connection.run<number[]>(editScript, [newJid(), ...args]);
  return made.map((index) => edits[index] as Edit);
}

export function findLines(connection: Connection): Promise<string[]> {
  return scanTexts(connection, findScript);
}
