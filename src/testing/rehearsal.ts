import { serverConfig } from '../config/config.js';
import type { Definition } from '../job/definition.js';
import type { ServerMiddleware } from '../job/job.js';
import { replaceMembers } from '../job/json-text.js';
import type { JobMembers } from '../server/members.js';
import { logFailure } from '../server/outcome.js';
import { perform } from '../server/perform.js';
import { judge, type Verdict } from '../server/retry.js';
import { RunningJob } from '../server/running-job.js';
import type { Runtime } from '../server/runtime.js';
import { describe, type EnqueuedJob, type Entry, parse, type Timetable } from './timetable.js';

/** `postponed` is by `RetryLater`, and `discarded` by `retry: false`. */
export type Outcome = 'succeeded' | 'retrying' | 'postponed' | 'dead' | 'discarded';

/** One attempt of one job. */
export interface Run<Args extends readonly unknown[] = unknown[]> extends EnqueuedJob<Args> {
  outcome: Outcome;
  /** What `perform` returned. */
  result: unknown;
  /** What it threw, unless that was a `RetryLater`. */
  error: Error | undefined;
  /** Each value that it gave to `job.progress()`. */
  progress: unknown[];
}

const OUTCOMES: Partial<Record<string, Outcome>> = { retry: 'retrying', schedule: 'postponed', dead: 'dead' };

/** One attempt, through the server's own code for performing and judging a job. */
export class Rehearsal {
  readonly #worker: Definition;
  readonly #job: RunningJob;
  readonly #progress: unknown[] = [];
  #cursorJson: string | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly entry: Entry,
  ) {
    const { worker, queue } = entry.summary;
    const members: JobMembers = {
      ...runtime.members,
      progress: (_job, json) => void this.#progress.push(JSON.parse(json)),
      checkpoint: async (_job, json) => {
        this.#cursorJson = json;
      },
    };
    this.#worker = runtime.registry.find(worker) as Definition;
    this.#job = new RunningJob(parse(entry.json), this.#worker, queue, { ...runtime, members });
  }

  /** Resolves to what the job returns, and rejects with what it throws. */
  async perform(): Promise<unknown> {
    return perform(this.#worker, this.#job, [...this.runtime.middleware, ...this.#capsuleMiddleware()]);
  }

  /** Goes on to the worker's hooks and the app's handlers, and puts the job back if it is to run again. */
  async attempt(timetable: Timetable): Promise<Run> {
    const run = { ...describe(this.entry), progress: this.#progress, result: undefined, error: undefined };
    const startedAt = performance.now();
    try {
      return { ...run, outcome: 'succeeded', result: await this.perform() };
    } catch (thrown) {
      const job = this.#job;
      const attempt = { stored: job.stored, worker: this.#worker, job };
      const verdict = await judge(attempt, thrown, Date.now(), this.runtime.config.maxRetries);
      const { delay, json, to } = verdict.move;
      if (delay !== undefined && json) timetable.add(timetable.entryAfter(delay, this.#withCursor(json)));
      await this.#report(verdict, performance.now() - startedAt);
      return { ...run, outcome: OUTCOMES[to] ?? 'discarded', error: verdict.error };
    }
  }

  #capsuleMiddleware(): ServerMiddleware[] {
    const { capsules } = serverConfig(this.runtime.config, {}, true);
    return capsules.find(({ queues }) => queues?.weights.has(this.#job.queue))?.middleware ?? [];
  }

  #withCursor(json: string): string {
    return this.#cursorJson ? replaceMembers(json, { cursor: this.#cursorJson }) : json;
  }

  async #report({ move, error }: Verdict, runTime: number): Promise<void> {
    if (!error) return;
    const job = this.#job;
    logFailure(job, move, error, runTime);
    await this.runtime.events.emit('error', error, { job });
    if (move.to !== 'retry') await this.runtime.events.emit('death', job, error);
  }
}
