import { liveProcesses, servedQueues } from '../../features/manifest/processes.js';
import type { Action, Rule } from '../../features/rules/rule.js';
import { readRules } from '../../features/rules/store.js';
import type { Runtime } from '../../server/runtime.js';
import { formatDuration, SECOND } from '../../support/duration.js';
import { knownWorkers } from '../search/matcher.js';
import type { Entry } from '../search/slice.js';
import { redisNow } from './now.js';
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
  | { readonly kind: 'unknownWorker' | 'dead' | 'invalid' };

/** One reason why a job is where it is. `text` says it in a sentence. */
export type Reason = Cause & { readonly text: string };

/** The most telling reason comes first. */
export async function explain(runtime: Runtime, entry: Entry, summary: JobSummary): Promise<Reason[]> {
  const { state, name } = entry.slice.shelf;
  if (!entry.job)
    return [{ kind: 'invalid', text: 'It is not a job that can be read, so it will never run.' }];
  if (state === 'dead') return [{ kind: 'dead', text: 'It is dead, and runs again only if it is retried.' }];

  const gates = state === 'waiting' ? name.split(' ').slice(1).map(parseGate) : [];
  const [processes, known, rules, now] = await Promise.all([
    liveProcesses(runtime.connection),
    knownWorkers(runtime),
    gates.length > 0 ? readRules(runtime.connection, 'current') : [],
    redisNow(runtime.connection),
  ]);
  if (summary.process)
    return [
      running(
        summary.process,
        processes.some(({ identity }) => identity === summary.process),
      ),
    ];

  const reasons = gates.map((gate) => (gate.kind === 'rule' ? byRule(gate.owner, rules) : byLimit(gate)));
  const worker = known.get(entry.job.workerName);
  if (!worker && (known.size > 0 || entry.job.time('unknown_since'))) {
    reasons.push({
      kind: 'unknownWorker',
      text: `No Yardmaster server defines the worker ${summary.worker}.`,
    });
  }
  const isRoutedAgain = summary.dueAt !== null && entry.job.fields.routed === true;
  const queue = (isRoutedAgain ? worker?.queue : undefined) ?? (summary.queue as string);
  const turn = summary.dueAt === null ? position(entry, queue) : due(summary.dueAt, now);
  if (servedQueues(processes).has(queue)) return [...reasons, turn];
  const unserved: Reason = { kind: 'unserved', queue, text: `No server is taking jobs from queue ${queue}.` };
  return [...reasons, ...(summary.dueAt === null ? [unserved, turn] : [turn, unserved])];
}

/** A gate is "rule:ID/", or "KIND:WORKER/KEY" for a worker's limit. */
function parseGate(gate: string): { kind: string; owner: string; key: string } {
  const [, kind = '', owner = '', key = ''] = /^(\w+):([^/]*)\/(.*)$/.exec(gate) ?? [];
  return { kind, owner, key };
}

function byRule(id: string, rules: readonly Rule[]): Reason {
  const { action, reason } = rules.find((rule) => rule.id === id && rule.state === 'live') ?? {};
  if (!action)
    return { kind: 'rule', id, action: null, text: `Rule ${id} has ended, and its jobs are being let go.` };
  const text = `It is ${action === 'hold' ? 'held' : 'throttled'} by rule ${id}${reason ? ` (${reason})` : ''}.`;
  return { kind: 'rule', id, action, text };
}

function byLimit({ kind, owner, key }: ReturnType<typeof parseGate>): Reason {
  const text = `It waits for ${owner}'s ${kind === 'rateLimit' ? 'rate' : kind} limit${key ? `, under key ${key}` : ''}.`;
  return { kind: 'limit', limit: kind, worker: owner, key, text };
}

function running(process: string, isAlive: boolean): Reason {
  const text = isAlive
    ? `It is running in process ${process}, or about to.`
    : `Process ${process} had it, and has gone silent. Any live server will return it to its queue.`;
  return { kind: 'running', process, isAlive, text };
}

function position({ slice, at }: Entry, queue: string): Reason {
  const [position, of] = [slice.first + at + 1, slice.shelfSize];
  const where = slice.shelf.state === 'waiting' ? 'its waiting line' : `queue ${queue}`;
  const text = `It is number ${position.toLocaleString('en-US')} of ${of.toLocaleString('en-US')} in ${where}.`;
  return { kind: 'position', position, of, text };
}

function due(at: number, now: number): Reason {
  const text =
    at > now - SECOND
      ? `It is due in ${formatDuration(Math.max(0, at - now))}.`
      : `It fell due ${formatDuration(now - at)} ago.`;
  return { kind: 'due', at, text };
}
