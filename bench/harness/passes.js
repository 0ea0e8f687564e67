// Steps that scenarios share. They run in the harness, and direct the processes of a trial.
import { now } from './clock.js';

const FIRST_WARM_UP_JOBS = 2000;
const WARM_UP_SECONDS = [0.2, 0.5];

/**
 * The libraries differ too much in speed to share a number of jobs. So each warms up by the same rule, and the
 * rate of one pass sizes the next. `pass(jobs)` resolves to figures with a `rate`; the last pass's are returned.
 */
export async function sizedByTime(trial, pass) {
  let figures = await pass(FIRST_WARM_UP_JOBS);
  for (const seconds of [...WARM_UP_SECONDS, trial.seconds]) {
    const jobs = Math.max(FIRST_WARM_UP_JOBS, Math.round(figures.rate * seconds));
    figures = { jobs, ...(await pass(jobs)) };
  }
  return figures;
}

export async function spawnPair(trial, clientOptions) {
  const [producer, server] = await Promise.all(
    ['producer', 'server'].map((role) => trial.spawn(role, clientOptions)),
  );
  return { producer, server };
}

export async function serve(server, serverOptions) {
  await server.call('prepareServer', serverOptions);
  await server.call('startServer');
}

/** Waits until Redis holds no job, takes the figures that `measure` reads then, and checks that each job ran once. */
export async function finish({ redis }, server, measure) {
  const started = await server.call('allStarted');
  await redis.emptied();
  const figures = await measure(started);
  await server.call('stopServer');
  return figures;
}

/** Fills Redis and then starts a server. The clock runs from the first job's start until Redis holds no job. */
export async function drainBacklog(trial, { producer, server }, { jobs, concurrency }) {
  const { redis } = trial;
  await producer.call('fill', { jobs });
  await redis.expectJobs(jobs);
  await server.call('prepareServer', { jobs, concurrency });
  const cpuBefore = await redis.cpuSeconds();
  await server.call('startServer');
  return finish(trial, server, async ({ firstAt }) => ({
    rate: (jobs * 1000) / (now() - firstAt),
    redisCpuPerJob: (((await redis.cpuSeconds()) - cpuBefore) * 1e6) / jobs,
  }));
}

/** Sends two trickles to one running server. Resolves to how late each job of the second started, in ms. */
export async function trickleDelays(trial, { warmUp, timed, serverOptions }) {
  const { producer, server } = await spawnPair(trial);
  await serve(server, { jobs: warmUp.jobs + timed.jobs, ...serverOptions });
  await producer.call('trickle', warmUp);
  await trial.redis.emptied();
  await producer.call('trickle', { ...timed, firstId: warmUp.jobs });
  return finish(trial, server, ({ delays }) => delays.slice(warmUp.jobs));
}
