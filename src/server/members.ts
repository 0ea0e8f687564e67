import type { JobBatch } from '../job/batch.js';
import type { ServerMiddleware } from '../job/job.js';
import type { Log } from '../support/log.js';
import type { RunningJob } from './running-job.js';

/**
 * What features do for a job. Nothing is made for each job: its members call these when they are used.
 * The app has one set, and a server, a job thread or a test replaces those that it does in its own way.
 */
export interface JobMembers {
  batch?(job: RunningJob): JobBatch | undefined;
  tick?(job: RunningJob): Date | undefined;
  /** What goes around this job's run and its middleware, if anything, on the thread that runs it. */
  wrapper?(job: RunningJob): ServerMiddleware | undefined;
  /** Takes checked JSON. Without it, progress goes nowhere. */
  progress?(job: RunningJob, json: string): void;
  /** Takes checked JSON, and resolves once the job's next run is sure to see it as its `cursor` field. */
  checkpoint?(job: RunningJob, json: string): Promise<void>;
}

/** What a job needs of the place where it runs. A runtime is one. */
export interface JobHome {
  readonly log: Log;
  readonly members: JobMembers;
}
