import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { MessageChannel, Worker } from 'node:worker_threads';
import type { Job } from '../../job/job.js';
import { standardError, standardOutput } from '../../support/default-logger.js';
import { deferred } from '../../support/deferred.js';
import { formatDuration, MINUTE } from '../../support/duration.js';
import { YardmasterError } from '../../support/errors.js';
import type { Log } from '../../support/log.js';
import { toError } from '../../support/thrown.js';
import type { ProgramFailure } from '../child-programs.js';
import { Channel } from './channel.js';
import { LogWindow } from './log-window.js';
import { unpackError } from './portable.js';
import { type Blueprint, LOADING, type ServerSide, type ThreadData, type ThreadSide } from './protocol.js';

const LONGEST_LOAD = 2 * MINUTE;
/**
 * Node gives a full heap 16 MB more, to end its thread in. What one collection moves out of the young generation
 * must fit there, or the process aborts. This is Node 20's size; Node 24's is four times as large.
 */
const resourceLimits = { maxYoungGenerationSizeMb: 48 };

/** One worker thread with the app loaded, as the server sees it. */
export class JobThread {
  readonly channel: Channel<ThreadSide>;
  /** Rejects with the cause if the thread ends first. */
  readonly ready: Promise<void>;
  /** Set as soon as the thread is known to be ending. */
  causeOfDeath: Error | undefined;
  /** Its end was traced to its latest job. */
  isLatestJobToBlame = false;
  programFailure: ProgramFailure | undefined;
  /** The server's copy of its latest job. */
  job: Job | undefined;
  #isReady = false;
  readonly #worker: Worker;
  readonly #begun = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  readonly #window = new LogWindow();

  /** `onEnd` is called only if the thread had become ready, and before any unanswered call rejects. */
  constructor(
    blueprint: Blueprint,
    private readonly log: Log,
    onEnd: (cause: Error) => void,
  ) {
    const ready = deferred();
    this.ready = ready.promise;
    // A port of its own, as the app's libraries may use `parentPort`.
    const { port1, port2: port } = new MessageChannel();
    const data: ThreadData = { ...blueprint, port, begun: this.#begun, logCounters: this.#window.counters };
    const workerData = { yardmasterJobThread: data };
    keepLoopsInterruptible();
    this.#worker = new Worker(bootstrap(blueprint), {
      eval: true,
      workerData,
      resourceLimits,
      transferList: [port],
    });

    this.channel = new Channel(port1);
    this.channel.listen<ServerSide>({
      ready: () => {
        this.#isReady = true;
        ready.resolve();
      },
      log: (level, fields, message, size) => {
        log[level](message, fields);
        this.#acknowledge(size);
      },
      print: (fd, bytes) => {
        (fd === 1 ? standardOutput : standardError).write(bytes);
        this.#acknowledge(bytes.length);
      },
      progress: (json) => this.job?.progress(JSON.parse(json)),
      checkpoint: async (json) => this.job?.checkpoint(JSON.parse(json)),
      crash: (error) => void this.kill(unpackError(error)),
      blameLatestJob: () => {
        this.isLatestJobToBlame = true;
      },
      programFailed: (failure) => {
        this.programFailure = failure;
      },
    });
    this.#worker.on('error', (thrown) => void this.kill(explain(toError(thrown))));
    this.#worker.on('exit', (code) => {
      this.channel.drain();
      this.#reportDropped();
      this.causeOfDeath ??= crashed(`exited with code ${code}. Look for a call of process.exit().`);
      if (this.#isReady) onEnd(this.causeOfDeath);
      else ready.reject(this.causeOfDeath);
      this.channel.close(this.causeOfDeath);
    });

    const giveUp = () => this.kill(crashed(`made no app within ${formatDuration(LONGEST_LOAD)}.`));
    const timer = setTimeout(giveUp, LONGEST_LOAD);
    const cancel = () => clearTimeout(timer);
    this.ready.then(cancel, cancel);
  }

  get jobsBegun(): number {
    return Atomics.load(this.#begun, 0);
  }

  /** Stops even a busy loop. Calls that are unanswered reject with `cause`. */
  async kill(cause: Error): Promise<void> {
    this.causeOfDeath ??= cause;
    await this.#worker.terminate();
  }

  #acknowledge(size: number): void {
    this.#window.release(size);
    this.#reportDropped();
  }

  #reportDropped(): void {
    const dropped = this.#window.takeDropped();
    if (dropped > 0)
      this.log.warn(`Dropped ${dropped} log lines of a job thread, as the event loop was blocked`, {
        dropped,
      });
  }
}

/** Node 24's V8 unrolls some loops without their check for interrupts. Not even a full heap then ends the thread. */
function keepLoopsInterruptible(): void {
  if (Number.parseInt(process.versions.v8, 10) >= 13) setFlagsFromString('--no-turboshaft-loop-unrolling');
}

/** A line that is valid as CommonJS and as a module, since the host's flags decide which it is taken for. */
function bootstrap(blueprint: Blueprint): string {
  const url = pathToFileURL(entryFile() ?? blueprint.require).href;
  return `globalThis[Symbol.for(${JSON.stringify(LOADING)})] = import(${JSON.stringify(url)});`;
}

/** In a bundle there is none, and no need of one: a bundle is plain JavaScript. */
function entryFile(): string | undefined {
  const here = import.meta.url;
  const file =
    here?.endsWith('/threads/job-thread.js') &&
    join(dirname(fileURLToPath(here)), '../../loader/thread-entry.js');
  return file && existsSync(file) ? file : undefined;
}

function explain(error: NodeJS.ErrnoException): Error {
  return error.code === 'ERR_WORKER_OUT_OF_MEMORY'
    ? crashed('ran out of memory. Hold less at once, or raise --max-old-space-size.')
    : error;
}

function crashed(what: string): YardmasterError {
  return new YardmasterError('THREAD_CRASHED', `The thread ${what}`);
}
