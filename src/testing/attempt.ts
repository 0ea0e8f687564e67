import { AsyncResource } from 'node:async_hooks';
import { serverConfig } from '../config/config.js';
import { timeoutOf } from '../features/time-limits/options.js';
import { timedOut } from '../features/time-limits/time-limits.js';
import type { Definition } from '../job/definition.js';
import type { ServerMiddleware } from '../job/job.js';
import { replaceMembers } from '../job/json-text.js';
import { logFailure } from '../server/outcome.js';
import { perform } from '../server/perform.js';
import { judge, type Verdict } from '../server/retry.js';
import type { JobMembers } from '../server/running-job.js';
import { RunningJob } from '../server/running-job.js';
import type { Runtime } from '../server/runtime.js';
import { deferred } from '../support/deferred.js';
import { describe, type EnqueuedJob, type Entry, type NewJob, parse } from './timetable.js';

/** `postponed` is by `RetryLater`, and `discarded` by `retry: false`. */
export type Outcome = 'succeeded' | 'retrying' | 'postponed' | 'dead' | 'discarded';

/** One attempt of one job. */
export interface Run<Args extends readonly unknown[] = unknown[]> extends EnqueuedJob<Args> {
  /** How the attempt ended, and so where the job went. */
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
export class Attempt {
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
      checkpoint: async (job, json) => {
        this.#cursorJson = json;
        job.signal.throwIfAborted();
      },
    };
    this.#worker = runtime.registry.find(worker) as Definition;
    this.#job = new RunningJob(parse(entry.json), this.#worker, queue, { ...runtime, members });
  }

  /** Resolves to what the job returns, and rejects with what it throws, or at its timeout. */
  async perform(): Promise<unknown> {
    const [worker, job, overrun] = [this.#worker, this.#job, deferred<never>()];
    const interrupt = (error: Error) => {
      overrun.reject(error);
      job.abort(error);
    };
    const ms = timeoutOf(job.stored, worker);
    const timer = ms && setTimeout(() => interrupt(timedOut(job.worker, ms)), ms);
    try {
      const chain = [...this.runtime.middleware, ...this.#capsuleMiddleware()];
      return await Promise.race([
        overrun.promise,
        new AsyncResource('YardmasterJob').runInAsyncScope(() => perform(worker, job, chain)),
      ]);
    } finally {
      clearTimeout(timer);
    }
  }

  /** Goes on to the worker's hooks and the app's handlers. `again` is the job, if it is to have another attempt. */
  async run(): Promise<{ run: Run; again?: NewJob }> {
    const run = { ...describe(this.entry), progress: this.#progress, result: undefined, error: undefined };
    const startedAt = performance.now();
    try {
      return { run: { ...run, outcome: 'succeeded', result: await this.perform() } };
    } catch (thrown) {
      const job = this.#job;
      const attempt = { stored: job.stored, worker: this.#worker, job };
      const verdict = await judge(attempt, thrown, Date.now(), this.runtime.config.maxRetries);
      await this.#report(verdict, performance.now() - startedAt);
      const outcome = OUTCOMES[verdict.move.to] ?? 'discarded';
      return { run: { ...run, outcome, error: verdict.error }, again: this.#nextAttempt(verdict) };
    }
  }

  #capsuleMiddleware(): ServerMiddleware[] {
    const { capsules } = serverConfig(this.runtime.config, {}, true);
    return capsules.find(({ queues }) => queues?.weights.has(this.#job.queue))?.middleware ?? [];
  }

  #nextAttempt({ move: { delay, json } }: Verdict): NewJob | undefined {
    if (delay === undefined || !json) return undefined;
    const cursor = this.#cursorJson;
    return { json: cursor ? replaceMembers(json, { cursor }) : json, timing: { kind: 'in', ms: delay } };
  }

  async #report({ move, error }: Verdict, runTime: number): Promise<void> {
    if (!error) return;
    const job = this.#job;
    logFailure(job, move, error, runTime);
    await this.runtime.events.emit('error', error, { job });
    if (move.to !== 'retry') await this.runtime.events.emit('death', job, error);
  }
}
