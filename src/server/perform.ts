import type { Definition, Perform } from '../job/definition.js';
import type { Job, ServerMiddleware } from '../job/job.js';
import { traverse } from '../job/middleware.js';
import { applySchema } from '../job/schema.js';
import type { RunningJob } from './running-job.js';

/**
 * Runs user code for one job: the middleware, and inside it the worker's schema and `perform`. It returns what
 * `perform` returns, or a promise of that.
 */
export function perform(
  worker: Definition,
  job: RunningJob,
  middleware: readonly ServerMiddleware[],
): unknown {
  const wrapper = job.home.members.wrapper?.(job);
  const chain = wrapper ? [wrapper, ...middleware] : middleware;
  return chain.length === 0 ? callWorker(worker, job) : callThrough(chain, worker, job);
}

/** Middleware need not hand the value on. */
async function callThrough(
  chain: readonly ServerMiddleware[],
  worker: Definition,
  job: Job,
): Promise<unknown> {
  let value: unknown;
  await traverse(chain, job, async () => {
    value = await callWorker(worker, job);
    return value;
  });
  return value;
}

function callWorker({ name, schema, perform }: Definition, job: Job): unknown {
  const run = perform as Perform;
  return schema
    ? applySchema(name, schema, job.args).then((args) => run(job, ...args))
    : run(job, ...job.args);
}
