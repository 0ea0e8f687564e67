import { type Shelf, totalSize } from '../../features/shelves/shelves.js';
import { type Entry, readSpans, type Span } from '../../features/shelves/slice.js';
import { Walk } from '../../features/shelves/walk.js';
import type { Connection } from '../../store/connection.js';
import type { Matcher } from './matcher.js';

/** Reaching the middle of a long list is what costs, so a sample is this many runs of neighbours. */
const RUNS = 100;
const RUNS_PER_CALL = 10;
const RUN_BYTES = 128 * 1024;

export interface Coverage {
  /** If so, counts are estimates. */
  readonly sampled: boolean;
  /** How many jobs were read. */
  readonly examined: number;
}

/** Visits the matches among all the jobs, or if there are more than `most`, among that many spread evenly. */
export async function sample(
  connection: Connection,
  shelves: readonly Shelf[],
  { matcher, most }: { matcher: Matcher; most: number },
  visit: (entry: Entry, standsFor: number) => void,
): Promise<Coverage> {
  const total = totalSize(shelves);
  let examined = 0;
  if (total <= most) {
    for await (const slice of new Walk(connection, shelves)) {
      examined += slice.members.length;
      for (const entry of matcher.matchesIn(slice)) visit(entry, 1);
    }
    return { sampled: false, examined };
  }

  const runs = spreadRuns(shelves, total, Math.ceil(most / RUNS));
  while (runs.length > 0) {
    const slices = await readSpans(connection, runs.slice(0, RUNS_PER_CALL), RUN_BYTES);
    runs.splice(0, slices.length);
    for (const slice of slices) {
      examined += slice.members.length;
      for (const entry of matcher.matchesIn(slice)) visit(entry, total / RUNS / slice.members.length);
    }
  }
  return { sampled: true, examined };
}

/** The first run starts at the first job and the last ends at the last, so the newest and oldest are seen. */
function spreadRuns(shelves: readonly Shelf[], total: number, length: number): Span[] {
  const runs: Span[] = [];
  let passed = 0;
  for (const shelf of shelves) {
    while (runs.length < RUNS) {
      const skip = Math.floor((runs.length * (total - length)) / (RUNS - 1)) - passed;
      if (skip >= shelf.size) break;
      runs.push({ shelf, skip, most: length });
    }
    passed += shelf.size;
  }
  return runs;
}
