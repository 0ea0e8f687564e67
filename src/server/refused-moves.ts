import { deferred } from '../support/deferred.js';
import { SECOND } from '../support/duration.js';
import { Sleeper } from '../support/sleeper.js';
import type { Move, Ticket } from './claim.js';

/** Past either, a capsule takes no more jobs: each would stay in its memory, and be sent again every second. */
const [MOST_JOBS, MOST_BYTES] = [1000, 32 * 1024 * 1024];

/** The moves that Redis refused, as when another program's key is in the way. Their jobs stay claimed. */
export class RefusedMoves {
  /** Pending while some wait for their next try. */
  pause: Promise<void> | undefined;
  readonly #tickets = new Set<Ticket>();
  readonly #waiting: [Ticket, Move][] = [];
  readonly #sleeper = new Sleeper();
  #bytes = 0;

  constructor(private readonly retry: (moves: [Ticket, Move][]) => void) {}

  get isEmpty(): boolean {
    return this.#tickets.size === 0;
  }

  get isFull(): boolean {
    return this.#tickets.size >= MOST_JOBS || this.#bytes >= MOST_BYTES;
  }

  add(ticket: Ticket, move: Move): void {
    if (!this.#tickets.has(ticket)) this.#bytes += ticket.bytes.length;
    this.#tickets.add(ticket);
    ticket.lateMove ??= deferred();
    this.#waiting.push([ticket, move]);
    this.pause ??= this.#sleeper.sleep(SECOND).then((isOpen) => {
      this.pause = undefined;
      if (isOpen) this.retry(this.#waiting.splice(0));
    });
  }

  /** Redis has made the ticket's move. */
  remove(ticket: Ticket): void {
    if (!this.#tickets.delete(ticket)) return;
    this.#bytes -= ticket.bytes.length;
    ticket.lateMove?.resolve(true);
  }

  close(): void {
    this.#sleeper.stop();
    for (const ticket of this.#tickets) ticket.lateMove?.resolve(false);
  }
}
