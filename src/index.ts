export type { BulkOptions, BulkResult, PacedBulkOptions } from './admin/actions/all.js';
export type { CancelOptions } from './admin/actions/cancel.js';
export type { JobAction } from './admin/actions/orders.js';
export type { SweepProgress } from './admin/actions/sweep.js';
export type { Admin } from './admin/admin.js';
export type { BatchesOptions } from './admin/batches.js';
export type { CronInfo, CronJob } from './admin/cron.js';
export type { Diagnosis } from './admin/doctor/doctor.js';
export type { Finding } from './admin/doctor/finding.js';
export type { Backlog, BacklogQuery, Culprit, WorkerBacklog } from './admin/jobs/backlog.js';
export type { ArgumentValues } from './admin/jobs/census.js';
export type { FailureGroup, Failures, FailuresQuery } from './admin/jobs/failures.js';
export type { JobDetail, JobLookup } from './admin/jobs/job.js';
export type { JobPage, JobQuery } from './admin/jobs/list.js';
export type { JobSummary } from './admin/jobs/summary.js';
export type { Reason } from './admin/jobs/why.js';
export type { LimitedKey, Limits, LimitsOptions } from './admin/limits/limits.js';
export type { CapsuleInfo } from './admin/processes/capsules.js';
export type { RunningJobInfo } from './admin/processes/jobs.js';
export type { ProcessesOptions, ProcessInfo, Signalled } from './admin/processes/processes.js';
export type { CatalogEntry } from './admin/routing/catalog.js';
export type { MigrateOptions, Migration } from './admin/routing/migrate.js';
export type { Routes, RoutesOptions, WorkerRoute } from './admin/routing/routes.js';
export type {
  HoldOptions,
  RateOption,
  ReleaseOptions,
  RerouteOptions,
  RuleOptions,
  ThrottleOptions,
} from './admin/rules/options.js';
export type { NewRule, RulePreview } from './admin/rules/rules.js';
export type { JobFilter } from './admin/search/filter.js';
export type {
  History,
  HistoryOptions,
  Point,
  WorkerHistoryOptions,
  WorkerPoint,
} from './admin/stats/history.js';
export type { QueueStats, Stats, StatsOptions, Totals, WorkerStats } from './admin/stats/types.js';
export { Yardmaster } from './app.js';
export type { Enqueued, JobDescription } from './client/description.js';
export { BulkError, EnqueueError } from './client/enqueue-error.js';
export type { ClientMiddleware, OutgoingJob } from './client/middleware.js';
export type {
  CapsuleOptions,
  QueueOption,
  QueueRouting,
  ServerOptions,
  YardmasterOptions,
} from './config/options.js';
export { type Batch, BatchError, type BatchOptions } from './features/batches/batches.js';
export type { BatchDetail, BatchInfo } from './features/batches/store.js';
export type { CronOptions } from './features/cron/table.js';
export type { JobOptions, NamedJob } from './features/job-options.js';
export type { WorkerInfo } from './features/manifest/manifest.js';
export type { WaitOptions } from './features/results/results.js';
export type { JobStatus } from './features/results/status.js';
export type { Rule } from './features/rules/rule.js';
export type { JobState } from './features/shelves/shelves.js';
export type { Timings } from './features/statistics/tally.js';
export type { WorkerDefinition } from './features/workers.js';
export type { BatchCounts, JobBatch } from './job/batch.js';
export type { Job, ServerMiddleware } from './job/job.js';
export type { JsonArgs } from './job/json.js';
export { Fatal, RetryLater } from './job/verdicts.js';
export type { WorkerOptions } from './job/worker-options.js';
export type { Attributes, ResourceBoundary, Urgency } from './routing/attributes.js';
export type { Handlers } from './server/events.js';
export type { Server } from './server/server.js';
export type { RedisOptions } from './store/address.js';
export type { Duration } from './support/duration.js';
export { type ErrorCode, YardmasterError } from './support/errors.js';
export type { Log, Logger } from './support/log.js';
export type { ErrorDetails, ErrorSummary } from './support/thrown.js';
export type { Worker } from './worker.js';
