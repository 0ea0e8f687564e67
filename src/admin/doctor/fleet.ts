// The checks of the servers, and of the jobs and rules that they have been left with.
import { routingDigest } from '../../features/manifest/manifest.js';
import { isOurs, type LiveProcess, servedQueues } from '../../features/manifest/processes.js';
import type { Rule } from '../../features/rules/rule.js';
import { readRules } from '../../features/rules/store.js';
import { readDepths } from '../../features/statistics/depths.js';
import { type Demand, jobsIn, readDemand } from '../../features/statistics/overdue.js';
import type { Runtime } from '../../server/runtime.js';
import { DAY, formatDuration, HOUR } from '../../support/duration.js';
import { listed } from '../../support/listed.js';
import { sampleState } from '../search/sample.js';
import { type Fleet, readFleet } from '../workers.js';
import { type Finding, ok, problem, warning } from './finding.js';

export async function examineFleet(runtime: Runtime): Promise<Finding[]> {
  const { connection } = runtime;
  const [fleet, depths, live] = await Promise.all([
    readFleet(runtime),
    readDepths(connection),
    readRules(connection, 'current'),
  ]);
  const { processes } = fleet;
  return [
    servers(processes),
    queues(await readDemand(connection, depths, fleet), processes),
    await strangers(runtime, fleet),
    routing(runtime, processes),
    ...rules(live, depths.at),
    sidekiq(processes),
  ];
}

function servers(processes: readonly LiveProcess[]): Finding {
  const blocked = processes.filter(({ fields }) => Number(fields.stalled_ms) > 0);
  if (blocked.length > 0) {
    const fix =
      'Find the job with `yardmaster processes`, and route its worker to a capsule with threads: true.';
    return warning('servers', `The event loop is blocked in ${identities(blocked)}.`, fix);
  }
  const serving = processes.filter(({ isQuiet }) => !isQuiet);
  if (serving.length > 0) return ok('servers', `Taking jobs: ${identities(serving)}.`);
  return warning(
    'servers',
    'No server is taking jobs.',
    'Start one with `yardmaster run`, or check the address and the prefix.',
  );
}

function queues(demand: ReadonlyMap<string, Demand>, processes: readonly LiveProcess[]): Finding {
  const served = servedQueues(processes);
  const stranded = [...demand].filter(([name, each]) => jobsIn(each) > 0 && !served.has(name));
  const doubt = [...demand.values()].some(({ isEstimate }) => isEstimate) ? ', as far as a sample shows' : '';
  if (stranded.length === 0) return ok('queues', `Every queue that has jobs is served${doubt}.`);
  const names = listed(
    stranded.map(([name, each]) => `${name} (${each.isEstimate ? 'about ' : ''}${jobsIn(each)})`),
  );
  const fix = 'Start a server with -q for each, or move the jobs with `yardmaster migrate`.';
  return problem('queues', `Jobs wait in queues that nobody serves: ${names}.`, fix);
}

/** By a sample of the waiting jobs. Ruby publishes no workers, so the queues that it serves are left out. */
async function strangers(runtime: Runtime, { processes, workers }: Fleet): Promise<Finding> {
  const performed = workers.filter(({ canPerform }) => canPerform);
  const names = new Set(performed.flatMap(({ name, aliases }) => [name, ...aliases]));
  const rubyQueues = servedQueues(processes.filter((process) => !isOurs(process)));
  const unknown = new Set<string>();
  let isSampled = false;
  // Each state has a sample of its own, so that a flood in one hides nothing in another.
  for (const state of ['queued', 'scheduled', 'retrying'] as const) {
    const { jobs, sampled } = await sampleState(runtime, state);
    isSampled ||= sampled;
    for (const { worker, queue = '' } of jobs)
      if (!names.has(worker) && !rubyQueues.has(queue)) unknown.add(worker);
  }
  const where = isSampled ? ' in a sample' : '';
  if (unknown.size === 0) return ok('workers', `No waiting job of an unknown worker was found${where}.`);
  const fix =
    'Deploy the worker, add the name to the aliases of one, or delete its jobs with `yardmaster jobs delete`.';
  return problem(
    'workers',
    `Jobs wait for workers that no server can perform: ${listed([...unknown])}.`,
    fix,
  );
}

function routing({ config, registry }: Runtime, processes: readonly LiveProcess[]): Finding {
  const camps = new Map<string, string[]>();
  const join = (digest: string, who: string) => camps.set(digest, [...(camps.get(digest) ?? []), who]);
  for (const { identity, fields, isQuiet } of processes)
    if (fields.routing && !isQuiet) join(fields.routing, identity);
  // An app without workers is an operator's, which routes nothing.
  if (registry.all().length > 0) join(routingDigest(config.router), 'this app');
  if (camps.size <= 1) return ok('routing', 'Routing is the same everywhere.');
  const fix =
    'Unless a deploy is under way, give every process the same queueRouting. Then run `yardmaster migrate`.';
  return problem(
    'routing',
    `Routing differs between ${[...camps.values()].map((camp) => `(${listed(camp)})`).join(' and ')}.`,
    fix,
  );
}

/** A rule with an end cannot be forgotten. */
function rules(current: readonly Rule[], now: number): Finding[] {
  const old = current.filter(
    ({ state, expiresAt, createdAt }) => state === 'live' && !expiresAt && now - createdAt > HOUR,
  );
  if (old.length === 0) return [ok('rules', 'No rule without an end is over an hour old.')];
  return old.map(({ id, action, selector, by, createdAt, waiting }) => {
    const age = now - createdAt;
    const message = `The ${action} on ${selector} by ${by} is ${formatDuration(age)} old, and has no end. Jobs waiting at it: ${waiting}.`;
    const fix = `End it with \`yardmaster release ${id}\`. If it is to stay, make it again with --for, or put it in the code.`;
    const stopsJobs = action === 'hold' || action === 'drop';
    return (stopsJobs && age > DAY ? problem : warning)('rules', message, fix);
  });
}

function sidekiq(processes: readonly LiveProcess[]): Finding {
  const ruby = processes.filter((process) => !isOurs(process));
  if (ruby.length === 0) return ok('sidekiq', 'No Ruby server shares the dead set.');
  return warning(
    'sidekiq',
    `Sidekiq (${identities(ruby)}) trims the shared dead set to its own dead_max_jobs, which is 10,000 unless it is set.`,
    "Set dead_max_jobs to 100000 in Sidekiq's configuration. Redis does not show whether that was done.",
  );
}

function identities(processes: readonly LiveProcess[]): string {
  return listed(processes.map(({ identity }) => identity));
}
