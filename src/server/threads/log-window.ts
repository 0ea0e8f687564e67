import { SECOND } from '../../support/duration.js';

/** In bytes, roughly. */
const MOST_UNREAD = 1024 * 1024;
const MESSAGE_OVERHEAD = 256;
const LONGEST_WAIT = SECOND;

const UNREAD = 0;
const DROPPED = 1;

/**
 * Bounds the output that a job thread has sent and its server has yet to read, since a port has no bound. A thread
 * that is too far ahead waits. If the server's event loop is blocked, it goes on, and drops lines meanwhile.
 */
export class LogWindow {
  /** Both threads have the `counters`, so they outlast the job's. */
  constructor(readonly counters: Int32Array = new Int32Array(new SharedArrayBuffer(8))) {}

  /** In the job's thread: whether to send a line of this size. */
  admits(size: number): boolean {
    const { counters } = this;
    for (
      let unread = Atomics.load(counters, UNREAD);
      unread > MOST_UNREAD;
      unread = Atomics.load(counters, UNREAD)
    ) {
      const isDropping = Atomics.load(counters, DROPPED) > 0;
      if (isDropping || Atomics.wait(counters, UNREAD, unread, LONGEST_WAIT) === 'timed-out') {
        Atomics.add(counters, DROPPED, 1);
        return false;
      }
    }
    Atomics.add(counters, UNREAD, size + MESSAGE_OVERHEAD);
    return true;
  }

  /** In the server: it has read such a line. */
  release(size: number): void {
    if (
      Atomics.sub(this.counters, UNREAD, size + MESSAGE_OVERHEAD) - size - MESSAGE_OVERHEAD <
      MOST_UNREAD / 2
    )
      Atomics.notify(this.counters, UNREAD);
  }

  /** How many lines were dropped since the last call. */
  takeDropped(): number {
    return Atomics.exchange(this.counters, DROPPED, 0);
  }
}
