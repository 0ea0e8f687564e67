import type { Connection } from '../../store/connection.js';
import { editLines, type LineEdit } from '../gates/lines.js';
import type { Shelf } from './shelves.js';
import { takeForCall } from './take-for-call.js';
import { Walk } from './walk.js';

/**
 * Walks waiting lines, and moves or drops the jobs for which `decide` has a change. Yields, a few hundred jobs at
 * a time, how many it has looked at and the changes that were made. Many short lines share a call.
 */
export async function* editWaiting<Change extends Pick<LineEdit, 'move' | 'tied'>>(
  connection: Connection,
  lines: readonly Shelf[],
  decide: (bytes: Buffer, queue: string) => Change | undefined,
): AsyncGenerator<{ examined: number; made: Change[] }> {
  const walk = new Walk(connection, lines);
  const edits: (Change & LineEdit)[] = [];
  let examined = 0;
  for await (const slice of walk) {
    walk.keptUpTo(-1);
    for (const [at, member] of slice.members.entries()) {
      const change = decide(slice.bytes(at), slice.shelf.queue as string);
      if (change) edits.push({ ...change, line: slice.shelf.name, member });
      else walk.keptUpTo(at);
    }
    examined += slice.members.length;
    if (!walk.isLastInHand) continue;
    const made: Change[] = [];
    while (edits.length > 0) made.push(...(await editLines(connection, takeForCall(edits))));
    yield { examined, made };
  }
}
