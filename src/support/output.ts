import { Descriptor } from './descriptor.js';
import { SECOND } from './duration.js';

/** In bytes. */
const LARGEST_BACKLOG = 16 * 1024 * 1024;
/** What keeping a line costs, besides its bytes. */
const LINE_OVERHEAD = 128;
const LONGEST_PAUSE = 250;
/** At exit: for a reader that takes nothing, and for one that is slow. */
const LONGEST_SILENCE = SECOND;
const LONGEST_EXIT = 5 * SECOND;

/**
 * Standard output or error, for logs. A line is written at once if the reader has room, so it survives a kill. If
 * not it waits in a bounded backlog, and beyond that it is dropped and counted. Nothing here throws, keeps the
 * process alive or, until it exits, waits.
 */
export class Output {
  #opened: Descriptor | undefined;
  /** A notice stands for all the `lines` that it counts. */
  readonly #backlog: { bytes: Uint8Array; readonly lines: number }[] = [];
  /** The first of them has been written in part. */
  #isInLine = false;
  #size = 0;
  #dropped = 0;
  #pause = 0;
  #nextTry = 0;
  #timer: NodeJS.Timeout | undefined;
  #watchesExit = false;

  /** `notice` words the line that counts dropped ones. At exit it goes to `fallback`, if it cannot be written here. */
  constructor(
    readonly fd: 1 | 2,
    private readonly notice: (dropped: number) => string,
    private readonly fallback?: Output,
  ) {}

  get descriptor(): Descriptor {
    this.#opened ??= new Descriptor(this.fd);
    return this.#opened;
  }

  write(line: string | Uint8Array): void {
    // Here too, since a job that logs in a loop lets no timer run.
    if (this.#size > 0 && performance.now() >= this.#nextTry) this.#flush();
    // Waiting for half to be free makes one long gap, instead of many with a notice each.
    if (this.#size > LARGEST_BACKLOG / (this.#dropped > 0 ? 2 : 1)) {
      this.#dropped++;
      return;
    }
    const isIdle = this.#size === 0;
    this.#addNotice();
    this.#add(line);
    if (isIdle) this.#flush();
  }

  #add(line: string | Uint8Array, lines = 1): void {
    const bytes = typeof line === 'string' ? Buffer.from(line) : line;
    this.#backlog.push({ bytes, lines });
    this.#size += bytes.length + LINE_OVERHEAD;
  }

  #addNotice(): void {
    if (this.#dropped > 0) this.#add(this.notice(this.#dropped), this.#dropped);
    this.#dropped = 0;
  }

  #flush(): void {
    const wasRead = this.#send();
    if (this.#size === 0) return;
    this.#pause = wasRead ? 1 : Math.min(2 * this.#pause || 1, LONGEST_PAUSE);
    this.#nextTry = performance.now() + this.#pause;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#flush(), this.#pause).unref();
    // First, since another listener may kill the process.
    if (!this.#watchesExit) process.prependListener('exit', () => this.#finish());
    this.#watchesExit = true;
  }

  /** Writes what there is room for, a line at a time so that each stays whole. Returns whether there was any. */
  #send(isExiting = false): boolean {
    const sizeBefore = this.#size;
    let sent = 0;
    try {
      if (this.descriptor.isInUse && !this.#isInLine && !isExiting) return false;
      for (const waiting of this.#backlog) {
        const written = this.descriptor.write(waiting.bytes);
        this.#size -= written;
        if (written < waiting.bytes.length) {
          waiting.bytes = waiting.bytes.subarray(written);
          this.#isInLine ||= written > 0;
          break;
        }
        this.#size -= LINE_OVERHEAD;
        this.#isInLine = false;
        if (++sent === this.#backlog.length) this.#addNotice();
      }
      this.#backlog.splice(0, sent);
    } catch {
      // The reader has left, or the disk is full.
      this.#discard(sent);
    }
    return this.#size !== sizeBefore;
  }

  #discard(from: number): void {
    for (const { lines } of this.#backlog.splice(0).slice(from)) this.#dropped += lines;
    this.#size = 0;
    this.#isInLine = false;
  }

  #finish(): void {
    const start = performance.now();
    const never = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
    for (let [now, readAt] = [start, start]; this.#size > 0; now = performance.now()) {
      if (this.#send(true)) readAt = now;
      else if (now - readAt < LONGEST_SILENCE) Atomics.wait(never, 0, 0, 1);
      if (now - readAt < LONGEST_SILENCE && now - start < LONGEST_EXIT) continue;
      this.#discard(0);
      this.fallback?.write(this.notice(this.#dropped));
    }
  }
}
