import type { EncodedJob } from '../client/template.js';
import type { Runtime } from '../server/runtime.js';
import { Ambient, detached } from '../support/ambient.js';
import { YardmasterError } from '../support/errors.js';
import { Rehearsal, type Run } from './rehearsal.js';
import { type Entry, Timetable } from './timetable.js';

export interface Plan {
  /** Which jobs to run. */
  accepts(entry: Entry): boolean;
  limit?: number;
  allowFailures?: boolean;
}

const MOST_RUNS = 10_000;

/** Stands where Redis and a server would: it keeps the jobs that are enqueued, and runs them when asked. */
export class Stage {
  readonly timetable = new Timetable();
  readonly runs: Run[] = [];
  /** Collects the jids that are enqueued from within the drain that the calling code is part of. */
  readonly #offspring = new Ambient<{ jids: Set<string>; isOpen: boolean }>();

  constructor(private readonly runtime: Runtime) {}

  add(jobs: readonly EncodedJob[]): void {
    for (const job of jobs) {
      this.timetable.add(this.timetable.entryFor(job));
      this.#offspring.value?.jids.add(job.jid);
    }
  }

  /** Runs `jobs`, and those that they enqueue. A job's own enqueues wait for it to end. */
  async runInline(jobs: readonly EncodedJob[]): Promise<void> {
    if (this.#offspring.value?.isOpen) return;
    const jids = new Set(jobs.map(({ jid }) => jid));
    const accepts = ({ summary, due }: Entry) => jids.has(summary.jid) && due <= this.timetable.clock;
    await this.drain({ accepts }, jids);
  }

  async drain({ accepts, limit = MOST_RUNS, allowFailures }: Plan, jids = new Set<string>()): Promise<Run[]> {
    const isNext = (entry: Entry) => accepts(entry) && this.canRun(entry.summary.worker);
    const runs: Run[] = [];
    while (runs.length < limit) {
      const run = await this.runNext(isNext, jids);
      if (!run) break;
      runs.push(run);
    }
    const leftOver = this.timetable.entries.find(isNext);
    if (leftOver) throw endless(limit, leftOver);
    const error = allowFailures ? undefined : firstLastingError(runs);
    if (error) throw error;
    return runs;
  }

  async runNext(accepts: Plan['accepts'], jids = new Set<string>()): Promise<Run | undefined> {
    const entry = this.timetable.take(accepts);
    if (!entry) return undefined;
    const offspring = { jids, isOpen: true };
    const attempt = () => new Rehearsal(this.runtime, entry).attempt(this.timetable);
    // As on a server, a job has its own context, and is in no transaction of the test's.
    const run = await detached(() => this.#offspring.run(offspring, attempt));
    offspring.isOpen = false;
    this.runs.push(run);
    return run;
  }

  /** Runs a job that was never enqueued, and so is never retried. */
  perform(job: EncodedJob): Promise<unknown> {
    return detached(() => new Rehearsal(this.runtime, this.timetable.entryFor(job)).perform());
  }

  canRun(worker: string): boolean {
    return this.runtime.registry.find(worker)?.perform !== undefined;
  }
}

/** A failure that a later attempt has made good does not count. */
function firstLastingError(runs: readonly Run[]): Error | undefined {
  const latest = new Map(runs.map(({ jid, error }) => [jid, error]));
  return [...latest.values()].find((error) => error !== undefined);
}

function endless(limit: number, { summary }: Entry): YardmasterError {
  return new YardmasterError(
    'TOO_MANY_RUNS',
    `Stopped after ${limit} runs, with a job of ${summary.worker} next. If a job enqueues or postpones itself ` +
      'without end, use advance() or runNext(). Otherwise raise the limit of drain().',
  );
}
