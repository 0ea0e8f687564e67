import { allJobsAction } from './actions/all-jobs.js';
import { jobAction } from './actions/one-job.js';
import { releaseAction } from './actions/release.js';
import { ruleAction } from './actions/rule.js';
import { cancelBatchAction, cronAction, processAction } from './actions/steering.js';
import type { Action, Page } from './page.js';
import { batchesPage, batchPage } from './pages/batches.js';
import { cronPage } from './pages/cron.js';
import { failuresPage } from './pages/failures.js';
import { jobsPage } from './pages/jobs.js';
import { limitsPage } from './pages/limits.js';
import { overviewPage } from './pages/overview.js';
import { processesPage } from './pages/processes.js';
import { queuePage } from './pages/queue.js';
import { rulesPage } from './pages/rules.js';
import { workerPage } from './pages/worker.js';
import { workersPage } from './pages/workers.js';

export const PAGES: Readonly<Record<string, Page>> = {
  '': overviewPage,
  queue: queuePage,
  workers: workersPage,
  worker: workerPage,
  jobs: jobsPage,
  failures: failuresPage,
  rules: rulesPage,
  limits: limitsPage,
  cron: cronPage,
  batches: batchesPage,
  batch: batchPage,
  processes: processesPage,
};

export const ACTIONS: Readonly<Record<string, Action>> = {
  rule: ruleAction,
  release: releaseAction,
  job: jobAction,
  'all-jobs': allJobsAction,
  'cron-entry': cronAction,
  'cancel-batch': cancelBatchAction,
  process: processAction,
};
