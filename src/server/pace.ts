/** A capsule claims ahead what it expects to start within this many milliseconds. */
const HORIZON = 5;
/** Keeps one turn to about a millisecond of Redis's time. */
const MOST_PER_TURN = 1000;
/** The weight of the latest run in the mean. */
const SMOOTHING = 1 / 16;

/**
 * Decides how many jobs to claim. Claiming ahead removes the round trip between quick jobs, but a job that
 * waits here is withheld from other processes, so trust is earned job by job and lost at once.
 */
export class Pace {
  #meanRunTime = 0;
  /** Jobs finished since the queues ran dry or the capsule last claimed too many. */
  #streak = 0;
  /** Free processors are no promise of a prompt start, when jobs block the event loop. */
  #mostPerTurn = MOST_PER_TURN;

  constructor(private readonly concurrency: number) {}

  /** How many jobs may wait for a processor. */
  get ahead(): number {
    const expectedStarts = Math.floor((this.concurrency * HORIZON) / (this.#meanRunTime || Number.MIN_VALUE));
    return Math.min(expectedStarts, 2 * this.#streak, 2 * MOST_PER_TURN);
  }

  wanted(freeProcessors: number, waiting: number): number {
    const { ahead } = this;
    // Half at a time, so that Redis fetches one half while this process runs the other.
    const more = freeProcessors + Math.min(ahead - waiting, Math.ceil(ahead / 2));
    return Math.max(0, Math.min(more, this.#mostPerTurn));
  }

  finished(runTime: number): void {
    this.#meanRunTime += (runTime - this.#meanRunTime) * (this.#streak === 0 ? 1 : SMOOTHING);
    this.#streak++;
  }

  claimed(): void {
    this.#mostPerTurn = Math.min(2 * this.#mostPerTurn, MOST_PER_TURN);
  }

  ranDry(): void {
    this.#streak = 0;
  }

  /** After this, the next turn claims one job, and each turn after it twice as many. */
  claimedTooMany(): void {
    this.#streak = 0;
    this.#mostPerTurn = 1;
  }
}
