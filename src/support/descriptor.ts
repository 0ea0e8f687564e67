import { constants, fstatSync, openSync, readSync, writeSync } from 'node:fs';
import { Socket } from 'node:net';
import { isatty, WriteStream } from 'node:tty';
import { isMainThread } from 'node:worker_threads';

/** Node has no public way to set a descriptor's mode. A file has no handle, and needs none. */
interface Stream {
  readonly writableLength: number;
  readonly _handle?: { readonly fd: number; setBlocking(isBlocking: boolean): void } | null;
}

/**
 * Writes to standard output or error without ever waiting for its reader, from any thread. Node's own streams wait
 * on a terminal, and on a pipe once a child process has inherited it. A write in another thread would be no
 * better, since Node cannot exit until it returns.
 */
export class Descriptor {
  /** Whether a long write can be split by another process's. A socket takes 32 KiB whole. */
  readonly isPipe: boolean;
  readonly #stream: Stream | undefined;
  readonly #info: number | undefined;
  readonly #flags = Buffer.alloc(64);

  constructor(private readonly fd: 1 | 2) {
    const stats = fstatSync(fd);
    this.isPipe = stats.isFIFO();
    if (process.platform === 'win32') return;
    if (isMainThread) this.#stream = fd === 1 ? process.stdout : process.stderr;
    else if (isatty(fd)) this.#stream = new WriteStream(fd);
    else if (this.isPipe || stats.isSocket()) this.#stream = new Socket({ fd, readable: false });
    try {
      if (this.#stream?._handle) this.#info = openSync(`/proc/self/fdinfo/${this.#stream._handle.fd}`, 'r');
    } catch {
      // Only Linux has it.
    }
  }

  /** Whether `console.log` has output waiting, perhaps the rest of a line. */
  get isInUse(): boolean {
    return Boolean(this.#stream?.writableLength);
  }

  /** Returns how many bytes there was room for. Throws if the reader has left. */
  write(bytes: Uint8Array): number {
    const handle = this.#stream?._handle;
    const wasBlocking = handle && this.#isBlocking();
    handle?.setBlocking(false);
    try {
      return writeSync(handle?.fd ?? this.fd, bytes);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EAGAIN') return 0;
      throw error;
    } finally {
      // Child processes share the mode, and most programs fail if their write is refused.
      if (wasBlocking) handle.setBlocking(true);
    }
  }

  #isBlocking(): boolean {
    if (this.#info === undefined) return isatty(this.fd);
    readSync(this.#info, this.#flags, { position: 0 });
    const [, flags = ''] = /flags:\s*(\d+)/.exec(this.#flags.toString('latin1')) ?? [];
    return (Number.parseInt(flags, 8) & constants.O_NONBLOCK) === 0;
  }
}
