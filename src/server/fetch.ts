import { detached } from '../support/ambient.js';
import { deferred } from '../support/deferred.js';
import { Backlog } from './backlog.js';
import { Bell } from './bell.js';
import type { Move, Ticket } from './claim.js';
import type { ServerContext } from './context.js';
import { type Answer, Ledger } from './ledger.js';
import { Pace } from './pace.js';
import type { ServedQueues } from './served-queues.js';
import { Settlement } from './settlement.js';

/** How many milliseconds later than usual an answer may come. */
const OVERDUE = 50;

/** The capsule, as its fetch sees it. */
export interface Consumer {
  readonly name: string;
  readonly concurrency: number;
  readonly freeProcessors: number;
  /** While it is, it claims nothing. `lookSoon` has to follow. */
  readonly isPaused: boolean;
  /** Has the jobs that are past the fetch and have not started. */
  readonly intake: {
    readonly size: number;
    beforeLook(settlement: Settlement): void;
    giveBackAll(unscreened: readonly Ticket[]): void;
  };
  readonly queues: ServedQueues;
  onJobs(): void;
  onLeaseLost(identity: string): void;
}

/**
 * Keeps a capsule supplied, and Redis informed, through one kind of call: the turn. One is due whenever
 * there are outcomes to tell, or room for jobs that may be waiting. Whatever happens while a turn is in
 * flight goes into the next, so batches form under load and an idle capsule adds no delay.
 */
export class Fetch {
  readonly pace: Pace;
  /** When the turn that is in flight was first sent, by `performance.now()`. */
  unansweredSince: number | undefined;
  readonly #backlog = new Backlog<Ticket>(() => this.giveBack());
  readonly #bell: Bell;
  #ledger: Ledger | undefined;
  #opening = deferred();
  #turnInFlight: Promise<void> | undefined;
  #isCheckScheduled = false;
  #isQuiet = false;
  /** Why the queues are worth a look. */
  #lead: 'work' | 'sweep' | undefined;
  #heard: string | undefined;
  #wantsClaimsInFlight = true;
  #lastRoundTrip = 0;
  readonly #scheduleCheck = () =>
    setImmediate(() => {
      this.#isCheckScheduled = false;
      this.#check();
    });

  constructor(
    private readonly context: ServerContext,
    private readonly consumer: Consumer,
  ) {
    this.pace = new Pace(consumer.concurrency);
    this.#bell = new Bell(context.config, {
      onRing: (queue) => this.hear(queue),
      onSweep: () => {
        this.#lead ??= 'sweep';
        this.#check();
      },
      onTimeout: () => this.#check(),
    });
  }

  get owesOutcomes(): boolean {
    return !(this.#ledger?.isSquare ?? true);
  }

  /** The jobs whose runs have ended just now, and that will run again. */
  get leavingTickets(): Ticket[] {
    return this.#ledger?.postponed ?? [];
  }

  /** Each lease has its own. */
  get ledger(): Pick<Ledger, 'rewinds'> | undefined {
    return this.#ledger;
  }

  /** Resolves once it has a lease. */
  get opened(): Promise<void> {
    return this.#opening.promise;
  }

  /** Starts to claim under a new lease. */
  open(identity: string): void {
    this.#ledger = new Ledger(this.context, identity, this.consumer.name, () => this.checkSoon());
    this.#opening.resolve();
    this.#lead = 'work';
    this.#check();
  }

  /** Forgets all that it holds. Whoever recovers the process finds those jobs in Redis. */
  close(): void {
    if (this.#ledger) this.#opening = deferred();
    this.#ledger?.close();
    this.#ledger = undefined;
    this.#backlog.takeAll();
  }

  quiet(): void {
    this.#isQuiet = true;
    this.#bell.close();
    this.giveBack();
  }

  /** `queue` has work. If this capsule has no room, it rings for another. */
  hear(queue: string): void {
    this.#heard = queue;
    this.#lead = 'work';
    this.#check();
  }

  /** Makes the next turn look for jobs, if there is room. */
  lookSoon(): void {
    this.#lead = 'work';
    this.checkSoon();
  }

  /** Returns every job that has not started: the capsule has claimed more than it can start promptly. */
  giveBack(): void {
    this.consumer.intake.giveBackAll(this.#backlog.takeAll());
    // Jobs on their way here were behind those, and must not overtake them.
    this.#wantsClaimsInFlight = false;
    this.#lead = 'work';
    this.pace.claimedTooMany();
  }

  take(now: number): Ticket | undefined {
    return this.#backlog.take(now);
  }

  /** Ends the claim on a job: it is done with, or goes on as `move` says. Returns what will tell Redis. */
  settle(ticket: Ticket, move?: Move): Settlement {
    const settlement = this.settlementFor(ticket);
    settlement.add(ticket, move);
    return settlement;
  }

  /** What the next turn will tell Redis, unless the ticket's lease has gone: then nobody will be told. */
  settlementFor(ticket: Ticket): Settlement {
    this.checkSoon();
    return this.#ledger?.holds(ticket.claim) ? this.#ledger.owed : Settlement.discarded();
  }

  /** The same, for an errand that concerns no one job. */
  nextSettlement(): Settlement {
    this.checkSoon();
    return this.#ledger?.owed ?? Settlement.discarded();
  }

  /** Resolves once Redis has been told everything. */
  async flush(): Promise<void> {
    const pending = () => this.#turnInFlight ?? this.#ledger?.refused.pause;
    for (this.#check(); pending(); this.#check()) await pending();
  }

  /** Waits out this pass of the event loop, so that the jobs which end in it share a turn. */
  checkSoon(): void {
    if (this.#isCheckScheduled) return;
    this.#isCheckScheduled = true;
    // A job may be the caller, and the jobs of the next turn must inherit nothing from it.
    detached(this.#scheduleCheck);
  }

  #check(): void {
    const ledger = this.#ledger;
    if (!ledger || this.#turnInFlight) return;
    const { freeProcessors, isPaused, intake } = this.consumer;
    const wanted =
      this.#isQuiet || isPaused || ledger.refused.isFull
        ? 0
        : this.pace.wanted(freeProcessors, this.#backlog.size + intake.size);
    const hasLead = wanted > 0 && this.#lead !== undefined;
    if (wanted > 0 && !hasLead) this.#bell.listen(this.consumer.queues.names);
    if (hasLead || this.#heard || !ledger.next.isEmpty) this.#turnInFlight = this.#turn(ledger, wanted);
  }

  async #turn(ledger: Ledger, wanted: number): Promise<void> {
    const [lead, heard, sentAt] = [this.#lead, this.#heard, performance.now()];
    // A capsule with no room still looks, to pass on the token that it took.
    const queues = (wanted > 0 && lead) || heard ? this.consumer.queues : undefined;
    if (queues) {
      this.#lead = this.#heard = undefined;
      this.consumer.intake.beforeLook(ledger.next);
    }
    this.#wantsClaimsInFlight = true;
    this.unansweredSince = sentAt;

    const answer = await ledger.turn({ wanted, queues, heard }, () => {
      if (queues || this.consumer.intake.size > 0) this.#distrustIfOverdue(performance.now() - sentAt);
    });

    this.#turnInFlight = this.unansweredSince = undefined;
    this.checkSoon();
    if (ledger !== this.#ledger) return;
    if (!answer) return this.consumer.onLeaseLost(ledger.identity);
    if (!queues) return;
    this.#receive(answer);
    if (!this.#isQuiet) this.#bell.looked(lead === 'sweep', answer.claims.length > 0);
  }

  /**
   * An answer that waited, behind a blocked loop or a paused process, is out of date: the lease may have
   * gone, or an operator may have stopped the jobs that it brings or lets start. Giving them back finds out.
   */
  #distrustIfOverdue(roundTrip: number): void {
    if (roundTrip > OVERDUE + 2 * this.#lastRoundTrip) {
      this.#wantsClaimsInFlight = false;
      if (this.consumer.intake.size > 0) this.giveBack();
    }
    this.#lastRoundTrip = Math.min(roundTrip, this.context.settings.lease / 4);
  }

  #receive({ claims, isDrained }: Answer): void {
    if (isDrained) this.pace.ranDry();
    else this.#lead = 'work';
    if (claims.length === 0) return;

    for (const { tickets } of claims) this.#backlog.add(tickets);
    if (!this.#wantsClaimsInFlight) return this.giveBack();
    this.pace.claimed();
    // Between quick jobs, Redis works on the next turn while they run.
    if (this.pace.ahead > 0) this.#check();
    this.consumer.onJobs();
  }
}
