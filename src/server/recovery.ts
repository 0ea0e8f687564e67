import { Claim, encodeMoves, type Move, type RawClaim, type Ticket, TO_HEAD } from './claim.js';
import { type Blame, countCrash } from './crashes.js';
import recover from './lua/recover.lua.js';
import type { Runtime } from './runtime.js';

type Reply = [
  status: Buffer,
  moved: number,
  claim?: RawClaim,
  amendments?: (Buffer | null)[],
  leaseEnd?: Buffer | null,
  blame?: Buffer | null,
];

/** Why a process's jobs are taken from it. Only `expired` is checked with Redis: `died` is for a witness. */
export type Reason = 'expired' | 'died' | 'leaving';

/**
 * Returns the jobs of a process to the heads of their queues, and removes every trace of it. Resolves to the
 * number of jobs that this caller moved.
 */
export async function emptyProcess(
  connection: Runtime['connection'],
  identity: string,
  reason: Reason,
): Promise<number> {
  let claim: Claim | undefined;
  let moves: [Ticket, Move][] = [];
  for (let total = 0; ; ) {
    const edits: string[] = [];
    const step = JSON.stringify({ reason, claim: claim?.name, moves: encodeMoves(moves, edits) });
    const reply = await connection.run<Reply>(recover, [identity, step, ...edits]);
    const [status, moved, next, amendments = [], leaseEnd, blame] = reply;
    total += moved;
    if (!next) return total;

    claim = new Claim(next);
    const crash = { identity, at: Number(leaseEnd), blame: blame?.toString() as Blame | undefined };
    moves = claim.tickets.map((ticket) => {
      ticket.amendments = JSON.parse(String(amendments[ticket.index])) ?? undefined;
      return [ticket, String(status) === 'crashed' ? countCrash(ticket, crash) : TO_HEAD];
    });
  }
}

/** Empties the processes that a server's beats find expired. */
export class Recovery {
  readonly #underway = new Set<string>();

  constructor(private readonly runtime: Runtime) {}

  recoverExpired(identities: readonly string[]): void {
    for (const identity of identities) {
      if (this.#underway.has(identity)) continue;
      this.#underway.add(identity);
      this.runtime.events.background(this.#recover(identity).finally(() => this.#underway.delete(identity)));
    }
  }

  async #recover(identity: string): Promise<void> {
    const { connection, log } = this.runtime;
    const jobs = await emptyProcess(connection, identity, 'expired');
    if (jobs > 0) log.warn(`Recovered ${jobs} jobs from a process that died`, { process: identity, jobs });
  }
}
