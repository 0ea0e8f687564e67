// Jobs that could run now, and that only a server can bring to their queue. With no server they stay where they are,
// so a queue's own list says nothing of them.
import { StoredJob } from '../../job/payload.js';
import { DEFAULT_QUEUE } from '../../routing/queues.js';
import type { Connection } from '../../store/connection.js';
import { SECOND } from '../../support/duration.js';
import { byNameAndAlias, type WorkerInfo } from '../manifest/manifest.js';
import { type LiveProcess, servedQueues } from '../manifest/processes.js';
import { type JobState, toScore } from '../shelves/shelves.js';
import { readSpans, type Slice, type Span } from '../shelves/slice.js';
import { type Depth, type Depths, EMPTY } from './depths.js';
import openGatesScript from './lua/open-gates.lua.js';
import overdueScript from './lua/overdue.lua.js';
import stagedScript from './lua/staged.lua.js';

/** The due jobs of a set are read in this many runs of neighbours, which have gaps between them if need be. */
const [MOST_RUNS, RUN_LENGTH] = [100, 50];
const [SAMPLE_BYTES, RUN_BYTES] = [8 * 1024 * 1024, 128 * 1024];

/** All that waits for one queue's servers. */
export interface Demand extends Depth {
  /**
   * Jobs that could run now but are not in the queue: due in the schedule or the retry set, at a gate that has room
   * for them, held by a server whose lease has ended, or in a large enqueue that its client left unfinished. Null if
   * there were too many to read, and a sample had none.
   */
  readonly overdue: number | null;
  /** `overdue`, and its part in `oldestWait`, come from a sample. */
  readonly isEstimate: boolean;
}

export const NO_DEMAND: Demand = { ...EMPTY, overdue: 0, isEstimate: false };

/** Jobs at an open gate are both gated and overdue. */
export function jobsIn({ enqueued, gated, overdue }: Demand): number {
  return enqueued + Math.max(gated, overdue ?? 0);
}

/** Without a `queue` it stands for jobs that were not read, and may be of any. */
interface Finding {
  readonly queue?: string;
  readonly jobs: number;
  readonly wait: number;
  readonly isEstimate: boolean;
}

interface Fleet {
  readonly workers: readonly WorkerInfo[];
  readonly processes: readonly LiveProcess[];
}

/** By queue: those that have jobs, and those of the known workers. */
export async function readDemand(
  connection: Connection,
  depths: Depths,
  { workers, processes }: Fleet,
): Promise<Map<string, Demand>> {
  const queues = new Map(workers.map(({ queue }) => [queue, NO_DEMAND]));
  for (const [name, depth] of depths.queues) queues.set(name, { ...NO_DEMAND, ...depth });
  const findings = await Promise.all([
    outsideQueues(connection, workers),
    atOpenGates(connection, depths),
    inGroups(connection),
  ]);
  const unread: number[] = [];
  for (const { queue, jobs, wait, isEstimate } of findings.flat()) {
    if (queue === undefined) unread.push(wait);
    else if (jobs > 0) queues.set(queue, plus(queues.get(queue) ?? NO_DEMAND, jobs, wait, isEstimate));
  }
  // A server soon brings the unread jobs to light. With none, every queue has to fear the worst.
  const feared = servedQueues(processes).size > 0 ? 0 : Math.max(...unread);
  for (const [name, found] of queues) {
    const demand = unread.length > 0 ? plus(found, 0, found.overdue ? 0 : feared, true) : found;
    queues.set(name, {
      ...demand,
      overdue: Math.round(demand.overdue ?? 0) || (demand.isEstimate ? null : 0),
    });
  }
  return queues;
}

function plus(demand: Demand, jobs: number, wait: number, isEstimate: boolean): Demand {
  return {
    ...demand,
    overdue: (demand.overdue ?? 0) + jobs,
    oldestWait: wait > (demand.oldestWait ?? 0) ? Math.floor(wait) : demand.oldestWait,
    isEstimate: demand.isEstimate || isEstimate,
  };
}

function atOpenGates(connection: Connection, { queues }: Depths): Promise<Finding[]> {
  const count = async (queue: string): Promise<Finding> => {
    const [jobs, wait, isEstimate] = await connection.run<[number, number, number]>(openGatesScript, [queue]);
    return { queue, jobs, wait, isEstimate: isEstimate === 1 };
  };
  return Promise.all([...queues].flatMap(([queue, { gated }]) => (gated > 0 ? count(queue) : [])));
}

type Runs = [queue: Buffer | null, jobs: number, wait: number, isEstimate: 1 | null][];

async function inGroups(connection: Connection): Promise<Finding[]> {
  const runs = await connection.run<Runs>(stagedScript, []);
  return runs.map(([queue, jobs, wait, isEstimate]) => ({
    queue: queue?.toString(),
    jobs,
    wait,
    isEstimate: isEstimate === 1,
  }));
}

type Claims = [queue: Buffer, jobs: number, wait: number][];

async function outsideQueues(connection: Connection, workers: readonly WorkerInfo[]): Promise<Finding[]> {
  const reply = await connection.run<[number, number, number, Claims, number]>(overdueScript, []);
  const [now, scheduled, retrying, claims, hasMore] = reply;
  const known = byNameAndAlias(workers);
  return [
    ...claims.map(([queue, jobs, wait]) => ({ queue: String(queue), jobs, wait, isEstimate: false })),
    ...(hasMore ? [{ jobs: 0, wait: claims.at(-1)?.[2] ?? 0, isEstimate: true }] : []),
    ...dueIn(await readFirst(connection, 'scheduled', scheduled), now, known),
    ...dueIn(await readFirst(connection, 'retrying', retrying), now, known),
  ];
}

interface Reading {
  readonly slices: readonly Slice[];
  /** How many jobs each of those that were read stands for. */
  readonly weight: number;
}

/** Reads the first `size` jobs of a set, or if those are too many or too large, a sample of them. */
async function readFirst(connection: Connection, state: JobState, size: number): Promise<Reading> {
  const shelf = { state, name: '', queue: undefined, size, lastScore: undefined };
  const stride = Math.max(RUN_LENGTH, Math.ceil(size / MOST_RUNS));
  const runs: Span[] = [];
  for (let skip = 0; skip < size; skip += stride)
    runs.push({ shelf, skip, most: Math.min(RUN_LENGTH, size - skip) });

  const slices: Slice[] = [];
  let [read, bytes] = [0, 0];
  while (runs.length > 0 && bytes < SAMPLE_BYTES) {
    for (const slice of await readSpans(connection, runs, RUN_BYTES)) {
      const [{ skip, most }, { members }] = [runs.shift() as Span, slice];
      if (members.length > 0 && members.length < most)
        runs.push({ shelf, skip: skip + members.length, most: most - members.length });
      slices.push(slice);
      read += members.length;
      for (const { length } of members) bytes += length;
    }
  }
  return { slices, weight: runs.length > 0 || stride > RUN_LENGTH ? size / read : 1 };
}

function dueIn({ slices, weight }: Reading, now: number, known: Map<string, WorkerInfo>): Finding[] {
  const isEstimate = weight > 1;
  const findings: Finding[] = [];
  for (const slice of slices) {
    for (const [at, bytes] of slice.members.entries()) {
      const wait = now - Math.floor(Math.max(0, toScore(slice.score(at) as Buffer)) * SECOND);
      const job = StoredJob.skim(bytes);
      // If a server has moved jobs since they were counted, some that were read are not due.
      if (wait < 0) continue;
      if (isEstimate && findings.length === 0) findings.push({ jobs: 0, wait, isEstimate });
      if (!(job instanceof StoredJob)) continue;
      const routed = job.fields.routed === true ? known.get(job.workerName) : undefined;
      findings.push({
        queue: routed?.queue ?? job.text('queue') ?? DEFAULT_QUEUE,
        jobs: weight,
        wait,
        isEstimate,
      });
    }
  }
  return findings;
}
