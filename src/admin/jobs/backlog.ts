import { textAt } from '../../features/rules/scope.js';
import type { Runtime } from '../../server/runtime.js';
import { isMaskedAt } from '../../support/mask.js';
import { options, Place } from '../../support/options.js';
import { FILTER_OPTIONS, type JobFilter, visibleArgument } from '../search/filter.js';
import { Matcher } from '../search/matcher.js';
import { type Coverage, LONGEST_NAME, SAMPLE_SIZE, sample } from '../search/sample.js';
import { findShelves } from '../search/shelves.js';
import { type ArgumentValues, Census, ValueCounts } from './census.js';

/** `state` is `queued` unless it is given. */
export interface BacklogQuery extends JobFilter {
  /** Also counts the values of this argument, such as `'0.tenant'`, across workers. */
  path?: string;
}

/** One worker's part of a backlog. */
export interface WorkerBacklog {
  /** Its name, for a filter's `worker`, or a rule's `worker_name=`. */
  readonly worker: string;
  /** Its jobs that match, which is an estimate if the backlog was `sampled`. */
  readonly count: number;
  /** Of the whole backlog, from 0 to 1. */
  readonly share: number;
  /** The paths in its jobs' arguments, the most telling first. None is masked. */
  readonly arguments: ArgumentValues[];
}

/** As in "99% of it is Webhook, tenant=acme". */
export interface Culprit extends Omit<WorkerBacklog, 'arguments'> {
  /** For a filter or a rule. It is empty if no value stands out among the worker's jobs. */
  readonly args: Record<string, string>;
}

/** What the matching jobs are made of, to find who is flooding a queue. */
export interface Backlog extends Coverage {
  /** The jobs that match. */
  readonly total: number;
  /** How many of those are entries that are not jobs. */
  readonly invalid: number;
  /** The largest first. */
  readonly workers: WorkerBacklog[];
  /** The worker with the most jobs, narrowed to the value that most of them have. */
  readonly largest: Culprit | null;
  /** The values at the query's `path`, or null if it had none. */
  readonly argument: ArgumentValues | null;
}

const MOST_PATHS_SHOWN = 12;
const MOST_VALUES_OF_PATH = 100;

const readQuery = options({ ...FILTER_OPTIONS, path: visibleArgument });

export async function backlog(runtime: Runtime, query: BacklogQuery): Promise<Backlog> {
  const { path, ...filter } = readQuery(query, Place.inCode('backlog'));
  const [matcher, shelves] = await Promise.all([
    Matcher.for(runtime, filter),
    findShelves(runtime, { states: filter.state ?? ['queued'], queue: filter.queue }),
  ]);
  const byWorker = new Map<string, Census>();
  const [asked, steps] = path ? [new ValueCounts(path), path.split('.')] : [];
  let [total, invalid] = [0, 0];

  const coverage = await sample(
    runtime.connection,
    shelves,
    { matcher, most: SAMPLE_SIZE },
    ({ job }, standsFor) => {
      total += standsFor;
      if (!job) {
        invalid += standsFor;
        return;
      }
      const worker = job.workerName.slice(0, LONGEST_NAME);
      const census = byWorker.get(worker) ?? new Census();
      byWorker.set(worker, census);
      census.add(job.args, standsFor);
      const value = steps && !isMaskedAt(job.args, steps) ? textAt(job.args, steps) : undefined;
      if (value !== undefined) asked?.add(value, standsFor);
    },
  );

  total = Math.round(total);
  const largestFirst = [...byWorker].sort(([, a], [, b]) => b.count - a.count);
  const workers = largestFirst.map(([worker, census]) => ({
    worker,
    ...portion(census.count, total),
    arguments: census.describe().slice(0, MOST_PATHS_SHOWN),
  }));
  const largest = largestFirst[0] ? culprit(...largestFirst[0], total) : null;
  const argument = asked?.describe(MOST_VALUES_OF_PATH) ?? null;
  return { total, ...coverage, invalid: Math.round(invalid), workers, largest, argument };
}

function culprit(worker: string, census: Census, total: number): Culprit {
  const [best] = census.describe();
  const commonest = best?.values[0];
  if (!best || !commonest || !census.dominates(best))
    return { worker, args: {}, ...portion(census.count, total) };
  return { worker, args: { [best.path]: commonest.value }, ...portion(commonest.count, total) };
}

function portion(count: number, total: number): { count: number; share: number } {
  return { count: Math.round(count), share: Math.round(count) / total };
}
