// A process as Sidekiq's API and Web UI expect to find it. Versions 6 to 8 each need different fields.
import { VERSION } from '../support/version.js';
import type { Report } from './beat.js';
import type { Capsule } from './capsule.js';
import type { ServerContext } from './context.js';
import type { Task } from './task.js';

/** Running jobs are written again at every beat, so a large one, or one of very many, is shown without its arguments. */
const LARGEST_SHOWN = 8 * 1024;
const SHOWN_PER_CAPSULE = 1024 * 1024;

export interface ProcessState {
  readonly context: ServerContext;
  readonly capsules: readonly Capsule[];
  readonly startedAt: number;
  readonly isQuiet: boolean;
}

export function describeProcess(identity: string, state: ProcessState): Pick<Report, 'profile' | 'work'> {
  const { context, capsules, startedAt, isQuiet } = state;
  const { tag, labels, embedded } = context.settings;
  const concurrency = capsules.reduce((sum, capsule) => sum + capsule.concurrency, 0);
  const info = {
    hostname: identity.split(':')[0],
    pid: process.pid,
    identity,
    started_at: (context.clock.now() - (performance.now() - startedAt)) / 1000,
    tag,
    labels,
    embedded,
    version: `yardmaster-${VERSION}`,
    concurrency,
    queues: [...new Set(capsules.flatMap((capsule) => capsule.queues.names))],
    weights: capsules.map(weightsOf),
    capsules: Object.fromEntries(capsules.map((capsule) => [capsule.name, describeCapsule(capsule)])),
  };
  const running = capsules.flatMap(({ name, manager }) => describeWork(name, [...manager.busy], context));
  const overrunning = describeWork('overrun', [...context.overruns.all], context, true);
  const work = Object.fromEntries([...running, ...overrunning]);
  const profile = {
    info: JSON.stringify(info),
    concurrency: String(concurrency),
    busy: String(running.length),
    overrunning: String(overrunning.length),
    quiet: String(isQuiet),
    rss: String(Math.round(process.memoryUsage.rss() / 1024)),
    rtt_us: '0',
  };
  return { profile, work };
}

function describeCapsule(capsule: Capsule): object {
  const mode = capsule.queues.strict ? 'strict' : 'weighted';
  return { concurrency: capsule.concurrency, mode, weights: weightsOf(capsule) };
}

function weightsOf({ queues: { names, weights, strict } }: Capsule): Record<string, number | undefined> {
  return Object.fromEntries(names.map((name, index) => [name, strict ? 0 : weights[index]]));
}

function describeWork(
  name: string,
  runs: readonly { task: Task | undefined; startedAt: number }[],
  { clock }: ServerContext,
  overrunning?: true,
): [slot: string, entry: string][] {
  const largest = Math.min(LARGEST_SHOWN, SHOWN_PER_CAPSULE / runs.length);
  return runs.flatMap(({ task, startedAt }, slot): [string, string][] => {
    if (!task) return [];
    const runAt = Math.floor(clock.at(startedAt) / 1000);
    const entry = { queue: task.job.queue, payload: shownJob(task, largest), run_at: runAt, overrunning };
    return [[`${name}${overrunning ? ':' : '-'}${slot}`, JSON.stringify(entry)]];
  });
}

function shownJob({ stored, job, ticket }: Task, largest: number): string {
  if (ticket.bytes.length <= largest) return stored.json;
  return JSON.stringify({
    class: job.worker,
    jid: job.jid,
    queue: job.queue,
    args: [`(${ticket.bytes.length} bytes)`],
  });
}
