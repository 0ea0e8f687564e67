import type { JobState } from '../../features/shelves/shelves.js';
import { newJid } from '../../job/jid.js';
import type { Runtime } from '../../server/runtime.js';
import { abortSignal, boolean, callable, options, Place } from '../../support/options.js';
import { type RateOption, rate } from '../rules/options.js';
import { FILTER_OPTIONS, type Filter, type JobFilter } from '../search/filter.js';
import { Matcher } from '../search/matcher.js';
import { enqueues, type JobAction, Orders, STATES_FOR } from './orders.js';
import { Sweep, type SweepProgress } from './sweep.js';

/** Which jobs `killAll()` or `deleteAll()` acts on. With no `state`, that is every state in which it can. */
export interface BulkOptions extends JobFilter {
  /** Says that every job is meant. Without it, an empty filter is refused. */
  all?: boolean;
  /** Changes nothing, and counts the jobs that would have the action. Try a filter with it first. */
  dryRun?: boolean;
  /** Stops early. The call still resolves, to what was done. */
  signal?: AbortSignal;
  /** Called after every few hundred jobs. */
  onProgress?(progress: SweepProgress): void;
}

/** For `retryAll()` and `runNowAll()`. Give a `rate` if the jobs all at once would swamp their queue or a service. */
export interface PacedBulkOptions extends BulkOptions {
  /** Such as `'100/s'`. The call lasts until all have gone to their queues. Default: at once. */
  rate?: RateOption;
}

/** What an action on all matches did. */
export interface BulkResult {
  /** That of the method that was called: `retry` for `retryAll()`, and so on. */
  readonly action: JobAction;
  /** If true, nothing was changed. */
  readonly dryRun: boolean;
  /** False if `signal` aborted. */
  readonly complete: boolean;
  /** The jobs that had the action, or in a dry run would. */
  readonly count: number;
  /** `count`, by the state that the jobs were in. */
  readonly byState: Partial<Record<JobState, number>>;
  /** Matches that were left: jobs that a server has, which can be cancelled, and entries that cannot be run. */
  readonly skipped: { readonly running: number; readonly invalid: number };
}

const BULK_OPTIONS = {
  ...FILTER_OPTIONS,
  all: boolean,
  dryRun: boolean,
  signal: abortSignal,
  onProgress: callable<BulkOptions['onProgress']>(),
};
const readOptions = options({ ...BULK_OPTIONS, rate });

export async function actOnAll(
  runtime: Runtime,
  action: JobAction,
  given: PacedBulkOptions,
): Promise<BulkResult> {
  const place = Place.inCode(`${action}All`);
  const { all, dryRun = false, signal, onProgress, rate, ...filter } = readOptions(given ?? {}, place);
  if (rate && !enqueues(action)) place.at('rate').refuse('is only for jobs that are to run.');
  if (!all && Object.values(filter).every((value) => value === undefined || value === false))
    place.refuse(
      'needs a filter, such as a state or a worker. If you mean every job, say so with --all, or all: true.',
    );

  const states = statesToSweep(action, filter, place);
  const [matcher, orders] = await Promise.all([
    Matcher.for(runtime, filter),
    Orders.for(runtime, action, newJid().slice(0, 8)),
  ]);
  const sweep = new Sweep(runtime, {
    states,
    queue: filter.queue,
    matcher,
    orders,
    dryRun,
    rate,
    signal,
    onProgress,
  });
  const complete = await sweep.run();
  return { action, dryRun, complete, count: sweep.count, byState: sweep.byState, skipped: sweep.skipped };
}

/** Running jobs are looked at too, to tell the operator of those that were left. */
function statesToSweep(action: JobAction, { state: asked }: Filter, place: Place): JobState[] {
  const possible: JobState[] = [...STATES_FOR[action], ...(enqueues(action) ? [] : ['running' as const])];
  const impossible = asked?.find((state) => !possible.includes(state));
  if (impossible)
    place.at('state').refuse(`cannot be ${impossible}. Use ${STATES_FOR[action].join(' or ')}.`);
  return possible.filter((state) => asked?.includes(state) ?? true);
}
