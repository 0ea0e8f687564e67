import { getHeapStatistics } from 'node:v8';
import { StoredJob } from '../job/payload.js';
import { SECOND } from '../support/duration.js';
import { Sleeper, within } from '../support/sleeper.js';
import { type Ticket, TO_HEAD } from './claim.js';
import {
  crashError,
  crashesOf,
  crashesPastLimit,
  loneCrashesOf,
  SUSPECT_AFTER,
  strikesOf,
} from './crashes.js';
import type { Host } from './extension.js';
import type { Intake, Screen } from './intake.js';
import { judgeCrashes } from './retry.js';
import { ticketName } from './settlement.js';
import type { Task } from './task.js';

/** How long the trials that follow one crash may keep a server from its other jobs. */
const TIME_PER_CRASH = 20 * SECOND;
/** The likeliest suspect gets at least this part of that time, and none gets more than twice this part. */
const LIKELIEST_SHARE = 1 / 4;
/** The wait for the suspects to be claimed, and for short jobs to end. */
const LONGEST_PREPARATION = SECOND;
/** A trial that can condemn a job is this short if others are running, so that their crash hardly falls in it. */
const SHARED_TRIAL = SECOND;
/** A pause this long means that all of them have been claimed. */
const LULL = 50;
/** Bytes of heap for each byte of the densest JSON. */
const PARSED_SIZE = 32;

interface Suspect {
  readonly task: Task;
  readonly intake: Intake;
  /** Breaks ties. */
  readonly rank: number;
}

/**
 * A crash does not tell which job caused it. So jobs that have been at several are tried: they start one at a time,
 * each once Redis knows of its trial, and for a while nothing else starts. A crash in that while singles it out.
 * A job that passes runs on beside the next, so even very long ones delay the server only briefly.
 */
export class Suspects implements Screen {
  /** The job that a crash would be held against. */
  onTrial: Ticket | undefined;
  /** Whether capsules should claim nothing. */
  isPausing = false;
  #waiting: Suspect[] = [];
  /** The one job that may start during the trials. */
  #called: Ticket | undefined;
  /** Ends the present wait of the trials. Undefined when there are none. */
  #sleeper: Sleeper | undefined;
  #latestCrash = -1;
  #timeLeft = 0;

  constructor(private readonly host: Host) {}

  /** Whether parsing the job may be what crashes, and so has to wait for its trial. */
  postponesParsing(ticket: Ticket): boolean {
    if (!ticket.bytes.includes('crashes"')) return false;
    const job = StoredJob.skim(ticket.bytes);
    if (!(job instanceof StoredJob)) return false;
    if (ticket !== this.#called) return this.#needsTrial(job);
    // Its hooks get the arguments only if there is certainly room for them.
    return (
      this.#isCondemned(job) && ticket.bytes.length * PARSED_SIZE > getHeapStatistics().total_available_size
    );
  }

  detains(task: Task, intake: Intake): boolean {
    const { ticket, stored } = task;
    if (ticket === this.#called && this.#isCondemned(stored)) return this.#condemn(task, intake);
    if (stored.fields.crashes === undefined || ticket === this.#called || !this.#needsTrial(stored)) {
      if (!stored.isSkimmed) return this.recalls(task, intake);
      // It was a suspect when it was read.
      intake.screenAgain(ticket);
      return true;
    }
    if (this.host.isQuiet) {
      intake.giveBack(task);
      return true;
    }
    // The job that was claimed last is the likeliest. If that order has failed, any other is better.
    const rank = crashesOf(task.stored) === SUSPECT_AFTER ? this.#waiting.length + 1 : Math.random();
    this.#waiting.push({ task, intake, rank });
    if (!this.#sleeper) intake.context.events.background(this.#holdTrials(new Sleeper()));
    return true;
  }

  /** Sends other jobs back. Suspects are at the heads of their queues, so none will follow. */
  recalls({ ticket }: Task, intake: Intake): boolean {
    if (!this.#sleeper || ticket === this.#called) return false;
    this.isPausing = true;
    intake.fetch.settle(ticket, TO_HEAD);
    return true;
  }

  evict(): void {
    this.#sleeper?.stop();
    this.#endTrials();
  }

  #isCondemned(job: StoredJob): boolean {
    return crashesPastLimit(job, this.host.context.settings.maxCrashes) >= 0;
  }

  /** Each new crash brings the time for trials back to its full length. */
  #needsTrial(job: StoredJob): boolean {
    if (this.#isCondemned(job)) return true;
    if (crashesOf(job) < SUSPECT_AFTER) return false;
    const crashedAt = job.time('crashed_at') ?? 0;
    if (crashedAt > this.#latestCrash) [this.#latestCrash, this.#timeLeft] = [crashedAt, TIME_PER_CRASH];
    return this.#timeLeft > 0;
  }

  async #holdTrials(sleeper: Sleeper): Promise<void> {
    this.#sleeper = sleeper;
    await this.#timed(() => this.#prepare(sleeper));
    const tried: Ticket[] = [];
    while (this.#sleeper === sleeper) {
      const suspect = this.#takeLikeliest();
      if (!suspect) return this.#endTrials();
      const { task, intake } = suspect;
      if (this.#isCondemned(task.stored) && (await this.#acquits(suspect))) continue;
      const hasRoom = this.host.capsules.some((each) => each.intake === intake && each.freeProcessors > 0);
      if (hasRoom && this.#sleeper === sleeper && this.#needsTrial(task.stored))
        await this.#timed(() => this.#try(suspect, tried, sleeper));
      else intake.giveBack(task);
    }
  }

  async #timed(work: () => Promise<void>): Promise<void> {
    const startedAt = performance.now();
    await work();
    this.#timeLeft -= performance.now() - startedAt;
  }

  async #prepare(sleeper: Sleeper): Promise<void> {
    const deadline = performance.now() + LONGEST_PREPARATION;
    for (let count = -1; count !== this.#waiting.length && performance.now() < deadline; ) {
      count = this.#waiting.length;
      if (!(await sleeper.sleep(LULL))) return;
    }
    this.isPausing = true;
    await this.#becomesIdle(deadline - performance.now());
  }

  #becomesIdle(ms: number): Promise<boolean> {
    return within(ms, Promise.all(this.host.capsules.map(({ manager }) => manager.idle())));
  }

  #takeLikeliest(): Suspect | undefined {
    const weight = ({ task: { stored } }: Suspect) =>
      this.#isCondemned(stored) ? Infinity : strikesOf(stored);
    return this.#waiting.sort((a, b) => weight(a) - weight(b) || a.rank - b.rank).pop();
  }

  async #try(
    { task: { ticket, stored }, intake }: Suspect,
    tried: Ticket[],
    sleeper: Sleeper,
  ): Promise<void> {
    const strikes = strikesOf(stored);
    const isLikeliest = strikes > 0 || tried.length === 0;
    const share = Math.max(1 / (this.#waiting.length + 1), isLikeliest ? LIKELIEST_SHARE : 0);
    let length = Math.min(this.#timeLeft * share, 2 * LIKELIEST_SHARE * TIME_PER_CRASH);
    // A job that started earlier may crash late, so it must not cost this one its last chance.
    const isLastChance = strikes === this.host.context.settings.maxCrashes - 1;
    const isConclusive = !isLastChance || strikes === 0 || tried.every(({ isSettled }) => isSettled);
    if (isLastChance && isConclusive) {
      const endsAt = performance.now() + this.#timeLeft;
      const isIdle = await this.#becomesIdle(strikes > 0 ? length / 2 : 0);
      const isAlone = isIdle && this.host.context.overruns.size === 0;
      length = Math.min(length, isAlone ? endsAt - performance.now() : SHARED_TRIAL);
    }

    const isKnown = await this.#announce(intake, isConclusive ? ticket : undefined);
    if (!isKnown || this.#sleeper !== sleeper) return void intake.fetch.settle(ticket, TO_HEAD);
    if (!this.#isCondemned(stored)) tried.push(ticket);
    ticket.onSettled = () => this.#called === ticket && sleeper.wake();
    this.#called = ticket;
    intake.screenAgain(ticket);
    await sleeper.sleep(Math.max(length, LULL));
    if (this.#called === ticket) this.#called = undefined;
    if (this.onTrial !== ticket) return;
    // Once the job has gone, Redis can hold nothing against it, so there is no need to wait.
    const isOver = this.#announce(intake, undefined);
    if (!ticket.isSettled) await isOver;
  }

  /** A process that came back was only cut off. Then the job goes back to its queue, without that strike. */
  async #acquits({ task, intake }: Suspect): Promise<boolean> {
    const { connection } = intake.context;
    const identities = loneCrashesOf(task.stored);
    if (identities.length === 0) return false;
    const keys = identities.map((identity) => `${connection.prefix}yardmaster:survived:${identity}`);
    const survived = await connection.call((redis) => redis.mget(keys)).catch(() => undefined);
    if (survived && !survived.some(Boolean)) return false;
    const crashed = identities.filter((_, index) => !survived?.[index]);
    intake.fetch.settlementFor(task.ticket).amend(task.ticket, { lone_crashes: JSON.stringify(crashed) });
    intake.giveBack(task);
    return true;
  }

  /** Tells Redis who is on trial. Resolves to whether it has heard. */
  #announce(intake: Intake, ticket: Ticket | undefined): Promise<boolean> {
    this.onTrial = ticket;
    const settlement = intake.fetch.nextSettlement();
    settlement.trial = ticket ? ticketName(ticket) : '';
    return settlement.receipt;
  }

  #condemn(task: Task, intake: Intake): true {
    const { clock, settings } = intake.context;
    const error = crashError(task.stored, settings.maxCrashes);
    // One more crash may be bad luck, but after two it is the hook that crashes.
    const skipsHook = crashesPastLimit(task.stored, settings.maxCrashes) >= 2;
    intake.fail(task, error, (attempt) => judgeCrashes(attempt, error, clock.now(), skipsHook));
    // That explains the others' crashes, so that no number of bad neighbours adds up to their death.
    for (const { task: other, intake } of this.#waiting) {
      if (crashesOf(other.stored) > SUSPECT_AFTER && !this.#isCondemned(other.stored))
        intake.fetch.settlementFor(other.ticket).amend(other.ticket, { crashes: String(SUSPECT_AFTER) });
    }
    return true;
  }

  #endTrials(): void {
    for (const { task, intake } of this.#waiting.splice(0)) intake.giveBack(task);
    if (!this.#sleeper) return;
    this.#sleeper = this.#called = undefined;
    this.isPausing = false;
    for (const { fetch } of this.host.capsules) fetch.lookSoon();
  }
}
