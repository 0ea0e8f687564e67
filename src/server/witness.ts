import type { Ticket } from './claim.js';
import type { ServerContext } from './context.js';
import { asAmended, type Blame, blameOn, countCrash, crashError, crashesPastLimit } from './crashes.js';
import type { Host } from './extension.js';
import type { Processor } from './processor.js';
import { type Attempt, judgeCrashes } from './retry.js';
import { isTraced, origin } from './scope.js';

/** Says who is to blame for an uncaught error or an exit. Call it from that event, whose scope is the culprit's. */
export function findBlame({ capsules, context, suspects }: Host): Blame {
  const culprit = origin.value;
  if (culprit) return blameOn(culprit.ticket, 'traced');
  if (context.overruns.size > 0) return 'nobody';
  if (suspects.onTrial) return blameOn(suspects.onTrial, 'alone');
  const [only, ...others] = capsules.flatMap(({ manager }) => manager.tasks);
  return only && others.length === 0 && !isTraced(only) ? blameOn(only.ticket, 'alone') : 'nobody';
}

/** For a process that outlives its crash for a while. The count goes with each job, whichever way that leaves. */
export function countCrashHere({ capsules, context, identity }: Host, blame: Blame): void {
  const crash = { identity, at: context.clock.now(), blame };
  for (const { manager, fetch } of capsules) {
    const present: Ticket[] = [...manager.tasks.map(({ ticket }) => ticket), ...fetch.leavingTickets];
    for (const ticket of new Set(present)) {
      countCrash(ticket, crash);
      if (ticket.amendments) fetch.settlementFor(ticket).amend(ticket, {});
    }
    for (const processor of manager.busy) buryIfCondemned(processor, context);
  }
}

function buryIfCondemned(processor: Processor, { settings, clock }: ServerContext): void {
  const task = processor.isInHooks ? undefined : processor.performing;
  const stored = task && asAmended(task.ticket);
  if (!stored || crashesPastLimit(stored, settings.maxCrashes) < 0) return;
  const error = crashError(stored, settings.maxCrashes);
  const judge = async (attempt: Attempt) => {
    const verdict = await judgeCrashes({ ...attempt, stored }, error, clock.now(), false);
    // The verdict has them already, less the counts that a dead job forgets.
    task.ticket.amendments = {};
    return verdict;
  };
  task.failure = { thrown: error, judge };
  processor.interrupt(task, error);
}

const lastWords = new Set<() => void>();

function sayAll(): void {
  for (const listener of lastWords) listener();
}

/** Calls `listener` if the process exits. All servers share one, as Node warns of many. Returns its remover. */
export function beforeExit(listener: () => void): () => void {
  if (lastWords.add(listener).size === 1) process.on('exit', sayAll);
  return () => {
    if (lastWords.delete(listener) && lastWords.size === 0) process.off('exit', sayAll);
  };
}
