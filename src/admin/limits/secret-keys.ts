// A limit's key is made from a job's arguments, so only the jobs under it can tell whether it is a secret.
import { listShelves, type Shelf } from '../../features/shelves/shelves.js';
import { Entry, readSpans } from '../../features/shelves/slice.js';
import type { Connection } from '../../store/connection.js';
import { reveals } from '../../support/mask.js';

const SHELVES_PER_CALL = 10;
const BYTES_PER_SHELF = 128 * 1024;
const JOBS_PER_CLAIM = 1000;

interface KeyInUse {
  readonly owner: string;
  readonly key: string;
  /** One at which jobs wait under it, if any do. */
  readonly line: string | undefined;
}

/** The workers with a key that gives away a masked argument. Their other keys are made in the same way. */
export async function ownersOfSecretKeys(
  connection: Connection,
  keys: readonly KeyInUse[],
): Promise<Set<string>> {
  const claims = keys.some(({ line }) => !line) ? await listShelves(connection, { states: ['running'] }) : [];
  const spans = [
    ...keys.flatMap(({ line }) => (line ? { shelf: shelfOf(line), skip: 0, most: 1 } : [])),
    ...claims.map((shelf) => ({ shelf, skip: 0, most: JOBS_PER_CLAIM })),
  ];
  const owners = new Set<string>();
  while (spans.length > 0) {
    const slices = await readSpans(connection, spans.slice(0, SHELVES_PER_CALL), BYTES_PER_SHELF);
    spans.splice(0, slices.length);
    const jobs = slices.flatMap((slice) => slice.members.flatMap((_, at) => new Entry(slice, at).job ?? []));
    for (const { owner, key } of keys)
      if (jobs.some((job) => job.workerName === owner && reveals(key, job.args))) owners.add(owner);
  }
  return owners;
}

function shelfOf(line: string): Shelf {
  return { state: 'waiting', name: line, queue: undefined, size: 1, lastScore: undefined };
}
