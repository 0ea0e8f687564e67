import type { Report } from './beat.js';
import type { ServerContext } from './context.js';
import { asAmended, type Blame, blameOn, countCrash, crashError, crashesPastLimit } from './crashes.js';
import type { Host } from './extension.js';
import type { Processor } from './processor.js';
import { type Attempt, judgeCrashes } from './retry.js';
import { isTraced, origin } from './scope.js';

/** The servers of this process share one listener to its exit, as Node warns of many. */
const atExit = new Set<(code: number) => void>();

/** What a server knows of its own end, which recovery by another could only guess. */
export class Witness {
  /** The server is stopping for an uncaught error. */
  hasCrashed = false;
  /** After an uncaught error that no claimed job answers for: the job that left it behind, or `''` if that is unknown. */
  strayJid: string | undefined;
  #blameForExit: Blame | undefined;

  /** `reportNow` has to reach Redis before it returns. */
  constructor(
    private readonly host: Host,
    private readonly reportNow: () => void,
  ) {}

  get ifEnded(): Report['ifEnded'] {
    const { isQuiet, context } = this.host;
    const overruns = context.overruns.size > 0 ? '1' : undefined;
    return { left: isQuiet ? '1' : undefined, blame: this.#blameForExit, overruns };
  }

  start(): void {
    if (atExit.add(this.#reportExit).size === 1) process.on('exit', tellOfExit);
  }

  stop(): void {
    if (atExit.delete(this.#reportExit) && atExit.size === 0) process.off('exit', tellOfExit);
  }

  /**
   * Counts an uncaught error as a crash, unless someone had asked for a stop. The process outlives it for a while,
   * so the count goes with each job, whichever way that leaves.
   */
  noteCrash(): void {
    const { capsules, context, identity, isQuiet } = this.host;
    if (isQuiet || this.hasCrashed) return;
    this.hasCrashed = true;
    if (this.#noteStray()) this.reportNow();
    const crash = { identity, at: context.clock.now(), blame: this.#findBlame() };
    for (const { manager, fetch } of capsules) {
      for (const ticket of new Set([...manager.tasks.map(({ ticket }) => ticket), ...fetch.leavingTickets])) {
        countCrash(ticket, crash);
        if (ticket.amendments) fetch.settlementFor(ticket).amend(ticket, {});
      }
      for (const processor of manager.busy) buryIfCondemned(processor, context);
    }
  }

  readonly #reportExit = (code: number): void => {
    const isStray = code !== 0 && !this.host.isQuiet && this.#noteStray();
    if (!isStray && this.host.capsules.every(({ manager }) => manager.busy.size === 0)) return;
    this.#blameForExit = this.#findBlame();
    this.reportNow();
  };

  #noteStray(): boolean {
    const task = origin.value;
    if (!task || task.ticket.isSettled) this.strayJid = task?.job.jid ?? '';
    return this.strayJid !== undefined;
  }

  /** Listeners to an uncaught error or an exit run in the scope of the code that caused it. */
  #findBlame(): Blame {
    const { capsules, context, suspects } = this.host;
    if (origin.value) return blameOn(origin.value.ticket, 'traced');
    if (suspects.onTrial) return blameOn(suspects.onTrial, 'alone');
    if (context.overruns.size > 0) return 'nobody';
    const [only, ...others] = capsules.flatMap(({ manager }) => manager.tasks);
    return only && others.length === 0 && !isTraced(only) ? blameOn(only.ticket, 'alone') : 'nobody';
  }
}

function tellOfExit(code: number): void {
  for (const report of atExit) report(code);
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
