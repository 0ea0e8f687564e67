import { Backlog } from './backlog.js';
import { Bell } from './bell.js';
import { type Move, type Ticket, TO_HEAD } from './claim.js';
import type { ServerContext } from './context.js';
import { type Answer, Ledger } from './ledger.js';
import { Pace } from './pace.js';
import type { ServedQueues } from './served-queues.js';
import { Settlement } from './settlement.js';

/** The capsule, as its fetch sees it. */
export interface Consumer {
  readonly name: string;
  readonly concurrency: number;
  readonly freeProcessors: number;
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
  readonly #backlog = new Backlog(() => this.#giveBack());
  readonly #bell: Bell;
  #ledger: Ledger | undefined;
  #turnInFlight: Promise<void> | undefined;
  #isCheckScheduled = false;
  #isQuiet = false;
  /** Why the queues are worth a look. */
  #lead: 'work' | 'sweep' | undefined;
  #heard: string | undefined;
  #wantsClaimsInFlight = true;

  constructor(
    private readonly context: ServerContext,
    private readonly consumer: Consumer,
  ) {
    this.pace = new Pace(consumer.concurrency);
    this.#bell = new Bell(context.config, {
      onRing: (queue) => {
        this.#heard = queue;
        this.#lead = 'work';
        this.#check();
      },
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

  /** Starts to claim under a new lease. */
  open(identity: string): void {
    this.#ledger = new Ledger(this.context, identity, this.consumer.name);
    this.#lead = 'work';
    this.#check();
  }

  /** Forgets all that it holds. Whoever recovers the process finds those jobs in Redis. */
  close(): void {
    this.#ledger?.close();
    this.#ledger = undefined;
    this.#backlog.takeAll();
  }

  quiet(): void {
    this.#isQuiet = true;
    this.#bell.close();
    this.#giveBack();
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

  /** Resolves once Redis has been told everything. */
  async flush(): Promise<void> {
    for (this.#check(); this.#turnInFlight; this.#check()) await this.#turnInFlight;
  }

  /** Waits out this pass of the event loop, so that the jobs which end in it share a turn. */
  checkSoon(): void {
    if (this.#isCheckScheduled) return;
    this.#isCheckScheduled = true;
    setImmediate(() => {
      this.#isCheckScheduled = false;
      this.#check();
    });
  }

  #check(): void {
    const ledger = this.#ledger;
    if (!ledger || this.#turnInFlight) return;
    const wanted = this.#isQuiet ? 0 : this.pace.wanted(this.consumer.freeProcessors, this.#backlog.size);
    const hasLead = wanted > 0 && this.#lead !== undefined;
    if (wanted > 0 && !hasLead) this.#bell.listen(this.consumer.queues.names);
    if (hasLead || this.#heard || !ledger.owed.isEmpty) this.#turnInFlight = this.#turn(ledger, wanted);
  }

  async #turn(ledger: Ledger, wanted: number): Promise<void> {
    const [lead, heard, sentAt] = [this.#lead, this.#heard, performance.now()];
    // A capsule with no room still looks, to pass on the token that it took.
    const queues = (wanted > 0 && lead) || heard ? this.consumer.queues : undefined;
    if (queues) this.#lead = this.#heard = undefined;
    this.#wantsClaimsInFlight = true;

    const answer = await ledger.turn({ wanted, queues, heard });

    this.#turnInFlight = undefined;
    this.checkSoon();
    if (ledger !== this.#ledger) return;
    if (!answer) return this.consumer.onLeaseLost(ledger.identity);
    if (!queues) return;
    if (!this.#isQuiet) this.#bell.looked(lead === 'sweep', answer.claims.length > 0);
    // After a long pause the lease may have gone, and these jobs with it. Giving them back finds out.
    if (performance.now() - sentAt > this.context.settings.lease / 2) this.#wantsClaimsInFlight = false;
    this.#receive(answer);
  }

  #receive({ claims, isDrained }: Answer): void {
    if (isDrained) this.pace.ranDry();
    else this.#lead = 'work';
    if (claims.length === 0) return;

    this.#backlog.add(claims);
    if (!this.#wantsClaimsInFlight) return this.#giveBack();
    this.pace.claimed();
    // Between quick jobs, Redis works on the next turn while they run.
    if (this.pace.ahead > 0) this.#check();
    this.consumer.onJobs();
  }

  #giveBack(): void {
    for (const ticket of this.#backlog.takeAll()) this.settle(ticket, TO_HEAD);
    // Jobs on their way here were behind those, and must not overtake them.
    this.#wantsClaimsInFlight = false;
    this.#lead = 'work';
    this.pace.claimedTooMany();
  }
}
