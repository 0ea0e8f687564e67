import type { Client } from '../client/client.js';
import type { Enqueued } from '../client/description.js';
import type { BatchDetail, BatchInfo } from '../features/batches/store.js';
import type { NamedJob } from '../features/job-options.js';
import type { WorkerInfo } from '../features/manifest/manifest.js';
import type { Action, Rule } from '../features/rules/rule.js';
import type { Runtime } from '../server/runtime.js';
import type { BulkOptions, BulkResult, PacedBulkOptions } from './actions/all.js';
import type { CancelOptions } from './actions/cancel.js';
import type { BatchesOptions } from './batches.js';
import type { CronInfo } from './cron.js';
import type { Diagnosis } from './doctor/doctor.js';
import type { Backlog, BacklogQuery } from './jobs/backlog.js';
import type { Failures, FailuresQuery } from './jobs/failures.js';
import type { JobDetail, JobLookup } from './jobs/job.js';
import type { JobPage, JobQuery } from './jobs/list.js';
import type { JobSummary } from './jobs/summary.js';
import type { Limits, LimitsOptions } from './limits/limits.js';
import type { ProcessesOptions, ProcessInfo, Signalled } from './processes/processes.js';
import type { CatalogEntry } from './routing/catalog.js';
import type { MigrateOptions, Migration } from './routing/migrate.js';
import type { Routes, RoutesOptions } from './routing/routes.js';
import type {
  HoldOptions,
  ReleaseOptions,
  RerouteOptions,
  RuleOptions,
  ThrottleOptions,
} from './rules/options.js';
import type { RuleResult } from './rules/rules.js';
import type { History, HistoryOptions, WorkerHistoryOptions, WorkerPoint } from './stats/history.js';
import type { Stats, StatsOptions } from './stats/types.js';

/**
 * What operators can read and do, as `app.admin`. Results are plain JSON. Each method loads its code when it
 * is first called, so an app that never uses one pays nothing for it.
 */
export class Admin {
  readonly #runtime: Runtime;
  readonly #client: Client;

  /** @internal */
  constructor(runtime: Runtime, client: Client) {
    this.#runtime = runtime;
    this.#client = client;
  }

  /**
   * This app's workers, by name. If it defines none, those that the live servers have published, or the
   * last server to stop within a week.
   */
  async workers(): Promise<WorkerInfo[]> {
    return (await import('./workers.js')).workers(this.#runtime);
  }

  /** The totals, and how each queue and each worker is doing. */
  async stats(options: StatsOptions = {}): Promise<Stats> {
    return (await import('./stats/stats.js')).stats(this.#runtime, options);
  }

  /** Only the totals, which cost far less to read. */
  async totals(): Promise<Pick<Stats, 'at' | 'totals'>> {
    return (await import('./stats/stats.js')).totals(this.#runtime);
  }

  /** Backlog, wait and rates over time, for each queue and for all together. */
  async history(options: HistoryOptions = {}): Promise<History> {
    return (await import('./stats/history.js')).history(this.#runtime, options);
  }

  /** One worker's attempts and timings over time, oldest first. */
  async workerHistory(worker: string, options: WorkerHistoryOptions = {}): Promise<WorkerPoint[]> {
    return (await import('./stats/history.js')).workerHistory(this.#runtime, worker, options);
  }

  /** The keys of limits, holds and throttles that have the most jobs waiting, or failing that, running. */
  async limits(options: LimitsOptions = {}): Promise<Limits> {
    return (await import('./limits/limits.js')).limits(this.#runtime, options);
  }

  /** The live servers, Ruby's too, the most recently started first. */
  async processes(options: ProcessesOptions = {}): Promise<ProcessInfo[]> {
    return (await import('./processes/processes.js')).processes(this.#runtime, options);
  }

  /** Tells a process to take no more jobs, for good. An embedded server cannot be told, so that is an error. */
  async quiet(identity: string): Promise<Signalled> {
    return (await import('./processes/processes.js')).signalProcess(this.#runtime, identity, 'TSTP');
  }

  /** Tells a process to shut down, as TERM would. Whatever supervises it may start another. */
  async stop(identity: string): Promise<Signalled> {
    return (await import('./processes/processes.js')).signalProcess(this.#runtime, identity, 'TERM');
  }

  /** Checks Redis, the servers, routing and rules, and names the fix for each fault. */
  async doctor(): Promise<Diagnosis> {
    return (await import('./doctor/doctor.js')).doctor(this.#runtime);
  }

  /** A page of the jobs that match, in any state, next to run first. Follow `cursor` until it is null. */
  async jobs(query: JobQuery = {}): Promise<JobPage> {
    return (await import('./jobs/list.js')).jobs(this.#runtime, query);
  }

  /** One job in full, and why it is where it is. Null if it has ended, or never was. */
  async job(jid: string, lookup: JobLookup = {}): Promise<JobDetail | null> {
    return (await import('./jobs/job.js')).job(this.#runtime, jid, lookup);
  }

  /** What the queued jobs are made of, by worker and by argument. Over 2,000 of them are sampled. */
  async backlog(query: BacklogQuery = {}): Promise<Backlog> {
    return (await import('./jobs/backlog.js')).backlog(this.#runtime, query);
  }

  /** The retrying and dead jobs, grouped by worker and error. */
  async failures(query: FailuresQuery = {}): Promise<Failures> {
    return (await import('./jobs/failures.js')).failures(this.#runtime, query);
  }

  /** Sends a retrying or dead job to its queue, for an attempt that is not counted. Resolves to it as it was. */
  async retry(jid: string, lookup: JobLookup = {}): Promise<JobSummary> {
    return (await import('./actions/one.js')).actOnOne(this.#runtime, 'retry', jid, lookup);
  }

  /** Sends a scheduled or retrying job to its queue. Resolves to it as it was. */
  async runNow(jid: string, lookup: JobLookup = {}): Promise<JobSummary> {
    return (await import('./actions/one.js')).actOnOne(this.#runtime, 'runNow', jid, lookup);
  }

  /** Moves a job that is not running to the dead set. Resolves to it as it was. */
  async kill(jid: string, lookup: JobLookup = {}): Promise<JobSummary> {
    return (await import('./actions/one.js')).actOnOne(this.#runtime, 'kill', jid, lookup);
  }

  /** Removes a job that is not running, for good, and frees its locks. Resolves to it as it was. */
  async delete(jid: string, lookup: JobLookup = {}): Promise<JobSummary> {
    return (await import('./actions/one.js')).actOnOne(this.#runtime, 'delete', jid, lookup);
  }

  /** Does `retry` to every job that matches, once. */
  async retryAll(options: PacedBulkOptions): Promise<BulkResult> {
    return (await import('./actions/all.js')).actOnAll(this.#runtime, 'retry', options);
  }

  /** Does `runNow` to every job that matches, once. */
  async runNowAll(options: PacedBulkOptions): Promise<BulkResult> {
    return (await import('./actions/all.js')).actOnAll(this.#runtime, 'runNow', options);
  }

  /** Does `kill` to every job that matches, once. */
  async killAll(options: BulkOptions): Promise<BulkResult> {
    return (await import('./actions/all.js')).actOnAll(this.#runtime, 'kill', options);
  }

  /** Does `delete` to every job that matches, once. */
  async deleteAll(options: BulkOptions): Promise<BulkResult> {
    return (await import('./actions/all.js')).actOnAll(this.#runtime, 'delete', options);
  }

  /** Like `app.push()`, but routed by the workers that `workers()` gives. Any other needs a `queue`. */
  async push(job: NamedJob): Promise<Enqueued> {
    return (await import('./actions/push.js')).push(this.#runtime, this.#client, job);
  }

  /** Each worker's queue and the rule that sent it there, with warnings about likely mistakes. */
  async routes(options: RoutesOptions = {}): Promise<Routes> {
    return (await import('./routing/routes.js')).routes(this.#runtime, options);
  }

  /** The entries of all_queues.yml: the fixed queues, and this app's workers that have a queue of their own. */
  async catalog(): Promise<CatalogEntry[]> {
    return (await import('./routing/catalog.js')).catalog(this.#runtime);
  }

  /**
   * Moves queued, waiting, scheduled and retrying jobs to the queues that `workers()` gives their workers, in order.
   * It is safe beside running servers, and can be interrupted or killed at any moment.
   */
  async migrate(options: MigrateOptions = {}): Promise<Migration> {
    return (await import('./routing/migrate.js')).migrate(this.#runtime, options);
  }

  /** Keeps matching jobs from starting, those queued and those to come. They wait in Redis, in order. */
  hold<DryRun extends boolean = false>(
    options: HoldOptions & { dryRun?: DryRun },
  ): Promise<RuleResult<DryRun>> {
    return this.#makeRule('hold', options);
  }

  /** Gives matching jobs one rate or one concurrency between them, across all servers. */
  throttle<DryRun extends boolean = false>(
    options: ThrottleOptions & { dryRun?: DryRun },
  ): Promise<RuleResult<DryRun>> {
    return this.#makeRule('throttle', options);
  }

  /** Sends matching jobs to another queue. Resolves once those that were due already have moved. */
  reroute<DryRun extends boolean = false>(
    options: RerouteOptions & { dryRun?: DryRun },
  ): Promise<RuleResult<DryRun>> {
    return this.#makeRule('reroute', options);
  }

  /** Discards matching jobs for good: those that wait at gates now, and the others as servers reach them. */
  drop<DryRun extends boolean = false>(
    options: RuleOptions & { dryRun?: DryRun },
  ): Promise<RuleResult<DryRun>> {
    return this.#makeRule('drop', options);
  }

  /** Ends a rule. While its jobs are leaving, another call changes their pace. */
  async release(id: string, options: ReleaseOptions = {}): Promise<Rule> {
    return (await import('./rules/rules.js')).release(this.#runtime, id, options);
  }

  /** The live rules, and ended ones whose jobs are still leaving, newest first. */
  async rules(
    options: {
      /** Adds the last 200 rules to end, to see who did what. Default: false. */
      all?: boolean;
    } = {},
  ): Promise<Rule[]> {
    return (await import('./rules/rules.js')).rules(this.#runtime, options);
  }

  async #makeRule<Result>(action: Action, options: RuleOptions): Promise<Result> {
    return (await import('./rules/rules.js')).makeRule(this.#runtime, action, options) as Result;
  }

  /** The batches that are unfinished or could still succeed, and then the rest, each by their latest activity. */
  async batches(options: BatchesOptions = {}): Promise<BatchInfo[]> {
    return (await import('./batches.js')).batches(this.#runtime, options);
  }

  /** One batch, or null if it has expired or never was. */
  async batch(id: string): Promise<BatchDetail | null> {
    return (await import('./batches.js')).batch(this.#runtime, id);
  }

  /** Drops a batch's waiting and running jobs. Its `onSuccess` never runs, and its `onComplete` still does. */
  async cancelBatch(id: string): Promise<void> {
    return (await import('./batches.js')).cancelBatch(this.#runtime, id);
  }

  /** The cron entries that servers have published, by name. */
  async cron(): Promise<CronInfo[]> {
    return (await import('./cron.js')).cron(this.#runtime);
  }

  /**
   * Has a server enqueue an entry's job now, even if the entry is paused. While its last job is queued or running,
   * that one stands instead, unless the entry allows overlap.
   */
  async runCron(name: string): Promise<Enqueued> {
    return (await import('./cron.js')).runCron(this.#runtime, name);
  }

  /** Stops an entry's ticks on every server, through restarts and deploys. */
  async pauseCron(name: string): Promise<void> {
    await (await import('./cron.js')).steerCron(this.#runtime, name, 'pause');
  }

  /** Lets a paused entry go on from its next tick. */
  async resumeCron(name: string): Promise<void> {
    await (await import('./cron.js')).steerCron(this.#runtime, name, 'resume');
  }

  /**
   * Stops a job wherever it is, and does not retry it. One that is waiting is dropped when a server meets it, and
   * one that is running is aborted. A jid that is unknown, or whose job has ended, is no error
   * without `verify`. The id of a batch cancels the batch.
   */
  async cancel(jid: string, options: CancelOptions = {}): Promise<void> {
    return (await import('./actions/cancel.js')).cancel(this.#runtime, jid, options);
  }
}
