// Lets operators' tools walk the jobs that wait at gates, and take chosen ones out of turn.
import type { Tied } from '../../job/payload.js';
import type { Connection } from '../../store/connection.js';
import editScript from './edit-lines.lua.js';
import findScript from './find-lines.lua.js';
import readScript from './read-lines.lua.js';

/** As in line.lua. */
export const PLACE_LENGTH = 19;
const LINES_PER_CALL = 100;

export interface WaitingJob {
  readonly queue: string;
  /** Its queue and its gates. */
  readonly line: string;
  /** Its place and then its bytes, as the line has it. */
  readonly member: Buffer;
  readonly bytes: Buffer;
}

export interface LineEdit {
  readonly job: WaitingJob;
  /** Its new queue and JSON. It keeps its gates and its place. Without this, the job is dropped. */
  readonly move?: { readonly to: string; readonly json: string };
  /** A dropped job's ties, which are freed. */
  readonly tied?: Tied;
}

/** Yields every job that waits from start to end, each line's in order, in slices that `editLines` can take. */
export async function* scanLines(
  connection: Connection,
  coversQueue: (queue: string) => boolean,
): AsyncGenerator<WaitingJob[]> {
  const lines = (await findLines(connection)).filter((line) => coversQueue(queueOf(line)));
  let after: Buffer | string = '';
  for (let first = 0; first < lines.length; ) {
    const names = lines.slice(first, first + LINES_PER_CALL);
    const [finished, slices]: [number, Buffer[][]] = await connection.run(readScript, [after, ...names]);
    yield slices.flatMap((members, n) => {
      const line = names[n] as string;
      const queue = queueOf(line);
      return members.map((member) => ({ queue, line, member, bytes: member.subarray(PLACE_LENGTH) }));
    });
    after = slices[finished]?.at(-1) ?? '';
    first += finished;
  }
}

/** Edits jobs of one slice, atomically. Resolves to the edits that were made: the other jobs had left. */
export async function editLines<Edit extends LineEdit>(
  connection: Connection,
  edits: readonly Edit[],
): Promise<Edit[]> {
  if (edits.length === 0) return [];
  const args = edits.flatMap(({ job, move, tied = ['', ''] }) => [
    job.line,
    job.member,
    ...(move ? ['move', move.to, move.json] : ['drop', ...tied]),
  ]);
  const made = await connection.run<number[]>(editScript, [crypto.randomUUID(), ...args]);
  return made.map((index) => edits[index] as Edit);
}

export async function findLines(connection: Connection): Promise<string[]> {
  const lines = new Set<string>();
  let cursor = '0';
  do {
    const [next, found] = await connection.run<[Buffer, Buffer[]]>(findScript, [cursor]);
    for (const line of found) lines.add(String(line));
    cursor = String(next);
  } while (cursor !== '0');
  return [...lines];
}

function queueOf(line: string): string {
  return line.slice(0, line.indexOf(' '));
}
