import type { Socket } from 'node:net';
import { SECOND } from '../support/duration.js';

export const DEFAULT_SILENCE = 3 * SECOND;

const TICK = 250;
/** The slowest upload that is not taken for silence, in bytes a millisecond. */
const SLOWEST_UPLOAD = 1000;

interface Watched {
  socket(): Socket | undefined;
  onSilence(): void;
  onTick(): void;
}

/**
 * Notices a socket that owes a reply and has gone silent, and keeps the process alive meanwhile. Its clock
 * counts ticks, so a blocked event loop, during which no reply can be read, is not held against Redis.
 */
export class Watchdog {
  now = 0;
  readonly #silence: number;
  readonly #watched: Watched;
  #timer: NodeJS.Timeout | undefined;
  #isWatching = false;
  #heardAt = 0;
  #bytesRead = 0;
  #bytesWrittenAtLastTick = 0;
  #uploadAllowance = 0;

  constructor(silence: number | undefined, watched: Watched) {
    this.#silence = silence ?? DEFAULT_SILENCE;
    this.#watched = watched;
  }

  watch(): void {
    this.#isWatching = true;
    this.heard();
    this.#timer ??= setInterval(() => this.#tick(), TICK);
    this.#timer.ref();
  }

  /** The timer runs on until its next tick, since under load another call follows at once. */
  rest(): void {
    this.#isWatching = false;
    this.#timer?.unref();
  }

  heard(): void {
    this.#heardAt = this.now;
    this.#uploadAllowance = 0;
  }

  #tick(): void {
    this.now += TICK;
    const { bytesRead = 0, bytesWritten = 0 } = this.#watched.socket() ?? {};
    if (bytesRead !== this.#bytesRead) this.heard();
    // Bytes sent since the last tick may still be on their way, but hardly more than one job's worth.
    const uploaded = Math.max(0, bytesWritten - this.#bytesWrittenAtLastTick);
    this.#uploadAllowance += Math.min(uploaded / SLOWEST_UPLOAD, 8 * SECOND);
    [this.#bytesRead, this.#bytesWrittenAtLastTick] = [bytesRead, bytesWritten];

    if (!this.#isWatching) {
      clearInterval(this.#timer);
      this.#timer = undefined;
    } else if (this.now - this.#heardAt > this.#silence + this.#uploadAllowance) {
      this.#watched.onSilence();
    } else {
      this.#watched.onTick();
    }
  }
}
