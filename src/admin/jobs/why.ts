import { batchMarkOf } from '../../features/batches/job-batch.js';
import { gatesOfLine, parseGate } from '../../features/gates/gate.js';
import { type LiveProcess, liveProcesses, servedQueues } from '../../features/manifest/processes.js';
import type { Action, Rule } from '../../features/rules/rule.js';
import { readRules } from '../../features/rules/store.js';
import { Survey } from '../../features/rules/survey.js';
import type { Entry } from '../../features/shelves/slice.js';
import type { StoredJob } from '../../job/payload.js';
import type { Runtime } from '../../server/runtime.js';
import { redisTime } from '../../store/clock.js';
import { formatDuration, SECOND } from '../../support/duration.js';
import { reveals } from '../../support/mask.js';
import { MASK } from '../../support/secrets.js';
import { number } from '../words.js';
import { knownWorkers } from '../workers.js';
import cancelledScript from './cancelled.lua.js';
import type { JobSummary } from './summary.js';

type Cause =
  /** 1 is next to run. */
  | { readonly kind: 'position'; readonly position: number; readonly of: number }
  | { readonly kind: 'unserved'; readonly queue: string }
  | { readonly kind: 'due'; readonly at: number }
  /** `action` is null once the rule has ended, while its jobs are let go. */
  | { readonly kind: 'rule'; readonly id: string; readonly action: Action | null }
  | { readonly kind: 'limit'; readonly limit: string; readonly worker: string; readonly key: string }
  | { readonly kind: 'running'; readonly process: string; readonly isAlive: boolean }
  | { readonly kind: 'cron'; readonly name: string }
  | { readonly kind: 'cancelled' | 'handover' | 'unknownWorker' | 'dead' | 'invalid' };

/** One reason why a job is where it is. Branch on `kind`, which decides the other fields. */
export type Reason = Cause & {
  /** The same in a sentence, for people. */
  readonly text: string;
};

/** The most telling reason comes first. */
export async function explain(runtime: Runtime, entry: Entry, summary: JobSummary): Promise<Reason[]> {
  const { job } = entry;
  if (!job) return [{ kind: 'invalid', text: 'It is not a job that can be read, so it will never run.' }];
  const [cancelled, reasons] = await Promise.all([
    cancellation(runtime, job, summary),
    whyThere(runtime, entry, job, summary),
  ]);
  return [...cancelled, ...reasons];
}

async function cancellation(
  { connection }: Runtime,
  job: StoredJob,
  { state }: JobSummary,
): Promise<Reason[]> {
  const isMarked = await connection.run<number>(
    cancelledScript,
    [job.fields.jid, batchMarkOf(job) ?? []].flat(),
  );
  const text =
    state === 'dead'
      ? 'A server will drop it if it is retried.'
      : 'It was cancelled, and a server drops it on sight.';
  return isMarked ? [{ kind: 'cancelled', text }] : [];
}

async function whyThere(
  runtime: Runtime,
  entry: Entry,
  job: StoredJob,
  summary: JobSummary,
): Promise<Reason[]> {
  const { connection } = runtime;
  const { state, process, dueAt } = summary;
  if (state === 'dead') return [{ kind: 'dead', text: 'It is dead, and runs again only if it is retried.' }];
  const processes = await liveProcesses(connection);
  if (process) return [running(process, processes)];

  const known = await knownWorkers(runtime);
  const worker = known.get(job.workerName);
  const isRoutedAgain = dueAt !== null && job.fields.routed === true;
  const queue = (isRoutedAgain ? worker?.queue : undefined) ?? (summary.queue as string);
  const reasons =
    state === 'waiting'
      ? atGates(entry.slice.shelf.name, job, await readRules(connection, 'current'), worker?.aliases)
      : ruleAhead((await Survey.take(connection, [...known.values()])).rulingOn(queue, job));
  if (!worker && (known.size > 0 || job.time('unknown_since')))
    reasons.push({ kind: 'unknownWorker', text: `No known app defines the worker ${summary.worker}.` });
  if (dueAt !== null) reasons.push(due(dueAt, await redisTime(connection)));
  if (!servedQueues(processes).has(queue))
    reasons.push({ kind: 'unserved', queue, text: `No server is taking jobs from queue ${queue}.` });
  return dueAt === null ? [...reasons, position(entry, queue)] : reasons;
}

/** `aliases` are the former names of the job's worker, under which its limits count too. */
function atGates(
  line: string,
  job: StoredJob,
  rules: readonly Rule[],
  aliases: readonly string[] = [],
): Reason[] {
  const gates = gatesOfLine(line).map(({ name }) => parseGate(name));
  return gates.flatMap(({ kind, owner, key }, index): Reason | [] => {
    if (kind === 'rule') return byRule(owner, rules);
    if (kind === 'worker')
      return { kind: 'handover', text: `It waits for a server that can perform ${owner}.` };
    if (kind === 'cron')
      return { kind: 'cron', name: owner, text: `Another job of cron ${owner} is running.` };
    if (aliases.includes(owner) && gates[index - 1]?.kind === kind) return [];
    return byLimit(kind, owner, reveals(key, job.args) ? MASK : key);
  });
}

function ruleAhead(rule: Rule | undefined): Reason[] {
  if (!rule) return [];
  const { id, action } = rule;
  return [{ kind: 'rule', id, action, text: `Rule ${id} will ${action} it when a server reaches it.` }];
}

function byRule(id: string, rules: readonly Rule[]): Reason {
  const { action, reason } = rules.find((rule) => rule.id === id && rule.state === 'live') ?? {};
  if (!action)
    return { kind: 'rule', id, action: null, text: `Rule ${id} has ended, and its jobs are being let go.` };
  const text = `It is ${action === 'hold' ? 'held' : 'throttled'} by rule ${id}${reason ? ` (${reason})` : ''}.`;
  return { kind: 'rule', id, action, text };
}

function byLimit(kind: string, owner: string, key: string): Reason {
  const text = `It needs room under ${owner}'s ${kind === 'rateLimit' ? 'rate' : kind} limit${key ? `, for key ${key}` : ''}.`;
  return { kind: 'limit', limit: kind, worker: owner, key, text };
}

function running(process: string, processes: readonly LiveProcess[]): Reason {
  const isAlive = processes.some(({ identity }) => identity === process);
  const text = isAlive
    ? `It is running in process ${process}, or about to.`
    : `Process ${process} had it, and has gone silent. Any live server will return it to its queue.`;
  return { kind: 'running', process, isAlive, text };
}

function position({ slice, at }: Entry, queue: string): Reason {
  const [position, of] = [slice.first + at + 1, slice.shelfSize];
  const where = slice.shelf.state === 'waiting' ? 'its waiting line' : `queue ${queue}`;
  const text = `It is number ${number(position)} of ${number(of)} in ${where}.`;
  return { kind: 'position', position, of, text };
}

function due(at: number, now: number): Reason {
  const text =
    at > now - SECOND
      ? `It is due in ${formatDuration(Math.max(0, at - now))}.`
      : `It fell due ${formatDuration(now - at)} ago.`;
  return { kind: 'due', at, text };
}
