import { StoredJob } from '../job/payload.js';
import { keyRefusal, type RedisError } from '../store/redis-error.js';
import { DAY, SECOND } from '../support/duration.js';
import { Sleeper } from '../support/sleeper.js';
import { Claim, type RawClaim, type Ticket, TO_HEAD } from './claim.js';
import type { ServerContext } from './context.js';
import readClaim from './lua/read-claim.lua.js';
import turnScript from './lua/turn.lua.js';
import { RefusedMoves } from './refused-moves.js';
import type { ServedQueues } from './served-queues.js';
import { Settlement, ticketName } from './settlement.js';

export interface Request {
  wanted: number;
  /** Left out by a turn that only settles. */
  queues: ServedQueues | undefined;
  /** The queue whose bell token this capsule has taken. */
  heard: string | undefined;
}

export interface Answer {
  claims: Claim[];
  isDrained: boolean;
}

type ClaimLength = [name: Buffer, length: number];
type Reply = [status: Buffer, lastTurn: number, claims: RawClaim[] | ClaimLength[], record: Buffer];

/**
 * A capsule's account with Redis under one lease: the claims that it holds, and the outcomes that it owes.
 * Turns are numbered and go one at a time, so a turn can be sent until it is answered, and happens once.
 */
export class Ledger {
  /** How often Redis has turned out to have lost turns, or to have done only part of one. */
  rewinds = 0;
  readonly refused = new RefusedMoves((moves) => {
    for (const [ticket, move] of moves) this.owed.retry(ticket, move);
    this.onOwed();
  });
  /** What the next turns will tell, one each. All but the last are full. */
  readonly #owed = [new Settlement()];
  #telling: Settlement | undefined;
  readonly #claims = new Map<string, Claim>();
  readonly #sleeper = new Sleeper();
  #number = 0;
  #isClosed = false;

  constructor(
    private readonly context: ServerContext,
    readonly identity: string,
    private readonly capsule: string,
    private readonly onOwed: () => void,
  ) {}

  get isSquare(): boolean {
    return (
      !this.#owed.some(({ hasOutcomes }) => hasOutcomes) &&
      !this.#telling?.hasOutcomes &&
      this.refused.isEmpty
    );
  }

  get postponed(): Ticket[] {
    return this.#owed.flatMap(({ postponed }) => postponed);
  }

  /** What the next turn will tell. */
  get next(): Settlement {
    return this.#owed[0] as Settlement;
  }

  /** The settlement to add to. */
  get owed(): Settlement {
    const last = this.#owed[this.#owed.length - 1] as Settlement;
    if (!last.isFull) return last;
    this.#owed.push(new Settlement());
    return this.owed;
  }

  holds(claim: Claim): boolean {
    return claim.holder === this;
  }

  /**
   * Resolves to undefined if the process has been recovered, or the ledger closed. `onAnswer` is called before
   * any errand hears its answer.
   */
  async turn(request: Request, onAnswer: () => void): Promise<Answer | undefined> {
    const settlement = this.#owed.shift() as Settlement;
    this.#telling = settlement;
    if (this.#owed.length === 0) this.#owed.push(new Settlement());
    for (let previous = this.#number; ; ) {
      const reply = await this.#send(previous, ++this.#number, request, settlement);
      if (!reply || this.#isClosed) return undefined;
      const status = reply[0].toString();
      if (status === 'refused') return undefined;
      if (status === 'rewound') {
        await this.#returnUnheld(reply[2] as ClaimLength[]);
        if (this.#isClosed) return undefined;
        previous = reply[1];
        this.rewinds++;
        continue;
      }
      const claims = (reply[2] as RawClaim[]).map((raw) => new Claim(raw));
      const { time, answers, refused } = JSON.parse(reply[3].toString());
      if (refused || !this.refused.isEmpty) this.#followMoves(settlement, refused ?? {});
      for (const closed of settlement.acknowledge()) this.#claims.delete(closed.name);
      for (const claim of claims)
        this.#claims.set(claim.name, Object.assign(claim, { time: Number(time), holder: this }));
      this.#telling = undefined;
      onAnswer();
      settlement.deliver(answers, claims);
      return { claims, isDrained: status === 'drained' };
    }
  }

  /** From now on, outcomes change nothing. */
  close(): void {
    this.#isClosed = true;
    this.#sleeper.stop();
    this.refused.close();
    this.#claims.clear();
    this.#telling?.discard();
    for (const settlement of this.#owed) settlement.discard();
  }

  /** `errors` has the moves that Redis refused, by the name of the ticket. */
  #followMoves(settlement: Settlement, errors: Record<string, string>): void {
    const { connection, events, log } = this.context;
    const wasFull = this.refused.isFull;
    for (const [ticket, move] of settlement.moves) {
      const error = errors[ticketName(ticket)];
      if (error === undefined) {
        this.refused.remove(ticket);
        continue;
      }
      settlement.keep(ticket);
      this.refused.add(ticket, move);
      const isQueue = move.to === 'head' || move.to === 'tail';
      const key = connection.prefix + (isQueue ? `queue:${move.queue ?? ticket.claim.queue}` : move.to);
      events.trouble(keyRefusal(key, error, 'Jobs on their way there stay claimed until it can be used.'));
    }
    if (this.refused.isFull && !wasFull)
      log.error('Taking no more jobs, as Redis refuses to move too many that have ended', {
        capsule: this.capsule,
      });
  }

  async #send(
    previous: number,
    number: number,
    request: Request,
    settlement: Settlement,
  ): Promise<Reply | undefined> {
    const { connection, clock, events } = this.context;
    const { identity, capsule } = this;
    for (let tries = 1; ; ) {
      const edits: string[] = [];
      const told = JSON.stringify(settlement.encode(edits));
      const turn = JSON.stringify({
        identity,
        capsule,
        number,
        previous,
        try: tries,
        day: dayOf(clock.now()),
        ...request,
      });
      try {
        return await connection.run<Reply>(turnScript, [turn, told, ...edits]);
      } catch (error) {
        events.trouble(error);
        const wasRefused = (error as RedisError).code !== 'REDIS_UNAVAILABLE';
        if (wasRefused) [tries, this.rewinds] = [tries + 1, this.rewinds + 1];
        if (!(await this.#sleeper.sleep(wasRefused ? SECOND : 0))) return;
      }
    }
  }

  /**
   * Redis has lost recent writes, as in a failover, and lists jobs here whose outcomes it had acknowledged.
   * Those outcomes are gone, so the jobs go back to their queues.
   */
  async #returnUnheld(listed: ClaimLength[]): Promise<void> {
    const unheld: Ticket[] = [];
    for (const [name, length] of listed) {
      const claim = this.#claims.get(name.toString()) ?? new Claim([name, []]);
      if (claim.capsule !== this.capsule) continue;
      const indexes = Array.from({ length }, (_, index) => index).filter((index) => !claim.jobs[index]);
      for (const ticket of new Claim([name, await this.#read(claim, indexes)]).tickets)
        unheld.push({ ...ticket, claim });
    }
    if (this.#isClosed) return;
    // Newest first, as they may take several turns, and the oldest must end up at the head.
    for (const ticket of unheld.reverse()) {
      const { claim, index, bytes } = ticket;
      claim.jobs[index] = bytes;
      claim.unsettled++;
      this.#claims.set(claim.name, claim);
      const job = StoredJob.skim(bytes);
      ticket.tied = job instanceof StoredJob ? job.tied : undefined;
      const settlement = this.owed;
      settlement.add(ticket, TO_HEAD);
      settlement.size += bytes.length;
    }
  }

  /** The jobs that Redis has at these indexes of a claim, each at its index. Any may be huge, so it reads slices. */
  async #read({ name }: Claim, indexes: number[]): Promise<RawClaim[1]> {
    const { connection, events } = this.context;
    const jobs: RawClaim[1] = [];
    while (indexes.length > 0 && !this.#isClosed) {
      try {
        const slice = await connection.run<RawClaim[1]>(readClaim, [
          this.identity,
          name,
          JSON.stringify(indexes),
        ]);
        for (const job of slice) jobs[indexes.shift() as number] = job;
      } catch (error) {
        events.trouble(error);
        await this.#sleeper.sleep(SECOND);
      }
    }
    return jobs;
  }
}

let today = { number: 0, name: '' };

/** The UTC date, as in Sidekiq's daily counters. */
function dayOf(time: number): string {
  const number = Math.floor(time / DAY);
  if (number !== today.number) today = { number, name: new Date(time).toISOString().slice(0, 10) };
  return today.name;
}
