import { StoredJob } from '../job/payload.js';
import { YardmasterError } from '../support/errors.js';
import { amended, Claim, encodeMoves, type Move, type RawClaim, type Ticket, TO_HEAD } from './claim.js';
import type { ServerContext } from './context.js';
import { errorFields } from './error-fields.js';
import recover from './lua/recover.lua.js';
import { announceExhaustion } from './retry.js';
import { RunningJob } from './running-job.js';
import { ticketName } from './settlement.js';
import { isSuspect } from './suspects.js';

type Reply = [
  status: Buffer,
  moved: number[],
  suspect?: Buffer | null,
  claim?: RawClaim,
  amendments?: (Buffer | null)[],
];

/** Why a process's jobs are taken from it. Only `expired` is checked with Redis: `died` is for a witness. */
export type Reason = 'expired' | 'died' | 'leaving';

/** Returns the jobs of a process to the heads of their queues, and removes every trace of it. */
export class Recovery {
  readonly #underway = new Set<string>();

  constructor(
    private readonly context: Omit<
      ServerContext,
      'config' | 'middleware' | 'notices' | 'observers' | 'subscriber'
    >,
  ) {}

  /** For the processes that a beat found expired. */
  recoverExpired(identities: readonly string[]): void {
    for (const identity of identities) {
      if (this.#underway.has(identity)) continue;
      this.#underway.add(identity);
      this.context.events.background(
        this.#recoverDead(identity).finally(() => this.#underway.delete(identity)),
      );
    }
  }

  /** Resolves to the number of jobs that this caller moved. */
  async empty(identity: string, reason: Reason): Promise<number> {
    let claim: Claim | undefined;
    let moves: [Ticket, Move][] = [];
    for (let total = 0; ; ) {
      const edits: string[] = [];
      const burial = moves.some(([, { to }]) => to === 'dead') ? crypto.randomUUID() : undefined;
      const step = { reason, claim: claim?.name, moves: encodeMoves(moves, edits), burial };
      const reply = await this.context.connection.run<Reply>(recover, [
        identity,
        JSON.stringify(step),
        ...edits,
      ]);
      const [status, moved, suspect, next, amendments = []] = reply;
      total += moved.length;
      for (const [ticket, { to }] of moves)
        if (to === 'dead' && moved.includes(ticket.index)) this.#mourn(ticket);
      if (!next) return total;

      claim = new Claim(next);
      for (const ticket of claim.tickets)
        ticket.amendments = JSON.parse(String(amendments[ticket.index])) ?? undefined;
      const hasCrashed = status.toString() === 'crashed';
      moves = claim.tickets.map((ticket) => [
        ticket,
        hasCrashed ? this.#blame(ticket, String(suspect)) : TO_HEAD,
      ]);
    }
  }

  async #recoverDead(identity: string): Promise<void> {
    const jobs = await this.empty(identity, 'expired');
    if (jobs > 0)
      this.context.log.warn(`Recovered ${jobs} jobs from a process that died`, { process: identity, jobs });
  }

  /** Counts the crash against a job, unless it is a suspect that was still waiting for its turn. */
  #blame(ticket: Ticket, runningSuspect: string): Move {
    const { settings, clock } = this.context;
    const job = StoredJob.parse(Buffer.from(amended(ticket) ?? ticket.bytes));
    if (!(job instanceof StoredJob)) return TO_HEAD;
    if (isSuspect(job, settings.maxCrashes) && ticketName(ticket) !== runningSuspect) return TO_HEAD;

    const crashes = (job.integer('crashes') ?? 0) + 1;
    if (crashes < settings.maxCrashes) return { to: 'head', json: job.with({ crashes }) };
    ticket.tied = job.tied;
    // Whoever retries it from the dead set gives it one more chance, as a suspect.
    const fields = errorFields(job, this.#poisonError(), clock.now());
    return { to: 'dead', json: job.with({ ...fields, crashes, queue: ticket.claim.queue }) };
  }

  #mourn({ bytes, claim }: Ticket): void {
    const { registry, morgue } = this.context;
    const stored = StoredJob.parse(bytes) as StoredJob;
    const worker = registry.find(stored.workerName);
    const job = new RunningJob(stored, worker, claim.queue, this.context);
    const error = this.#poisonError();
    job.log.error(error.message);
    morgue.admit(
      announceExhaustion(worker, job, error).then(() => true),
      { job, error },
    );
  }

  #poisonError(): YardmasterError {
    const { maxCrashes } = this.context.settings;
    return new YardmasterError(
      'PROCESS_CRASHED',
      `The process crashed ${maxCrashes} times while it held this job, so the job went to the dead set. ` +
        'Look for a call that exits, runs out of memory or blocks for ever.',
    );
  }
}
