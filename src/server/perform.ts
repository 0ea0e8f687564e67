import type { Definition, Perform } from '../job/definition.js';
import type { Job, ServerMiddleware } from '../job/job.js';
import { traverse } from '../job/middleware.js';
import { applySchema } from '../job/schema.js';
import type { RunningJob } from './running-job.js';

/** Runs user code for one job: the middleware, and inside it the worker's schema and `perform`. */
export function perform(
  worker: Definition,
  job: RunningJob,
  middleware: readonly ServerMiddleware[],
): unknown {
  const wrapper = job.home.members.wrapper?.(job);
  const chain = wrapper ? [wrapper, ...middleware] : middleware;
  return chain.length === 0 ? callWorker(worker, job) : traverse(chain, job, () => callWorker(worker, job));
}

function callWorker({ name, schema, perform }: Definition, job: Job): unknown {
  const run = perform as Perform;
  return schema
    ? applySchema(name, schema, job.args).then((args) => run(job, ...args))
    : run(job, ...job.args);
}
