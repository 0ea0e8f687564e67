import { hostname } from 'node:os';
import { Worker } from 'node:worker_threads';
import { newJid } from '../job/jid.js';
import { keyRefusal } from '../store/redis-error.js';
import { formatDuration, SECOND } from '../support/duration.js';
import { beat, type Echo, type Report } from './beat.js';
import type { ServerContext } from './context.js';
import { source } from './heartbeat-thread.bundle.js';
import type { ThreadMessage, ThreadSettings } from './heartbeat-thread.js';

const LONGEST_INTERVAL = 2 * SECOND;
const BEATS_PER_LEASE = 5;
/** How long an exit waits for its beat. The thread may still be starting. */
const LONGEST_EXIT = 2 * SECOND;

export function beatInterval(lease: number): number {
  return Math.min(LONGEST_INTERVAL, Math.floor(lease / BEATS_PER_LEASE));
}

interface Owner {
  describe(identity: string): Omit<Report, 'identity' | 'lease' | 'interval'>;
  onBeat(echo: Extract<Echo, { now: number }>): void;
  onLeaseLost(identity: string): void;
}

/** Holds the process's lease. The beats come from a thread; this side tells it what to say. */
export class Heartbeat {
  /** Sidekiq's `host:pid:nonce`. Each lease has a new one, so that calls made under the last stay refused. */
  identity = '';
  readonly #interval: number;
  readonly #exitReported = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  #epoch: string | undefined;
  #thread: Worker | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isStopped = false;
  #tickedAt = 0;

  constructor(
    private readonly context: ServerContext,
    private readonly owner: Owner,
  ) {
    this.#interval = beatInterval(context.settings.lease);
  }

  /** Takes out a new lease. Resolves to whether Redis has been emptied since the last one. */
  async join(): Promise<boolean> {
    const host = (process.env.DYNO ?? hostname()).replace(/[^\w.-]/g, '_');
    const identity = `${host}:${process.pid}:${newJid().slice(0, 12)}`;
    const echo = await beat(this.context.connection, this.#report(identity), this.identity);
    const lastEpoch = this.#epoch;
    this.identity = identity;
    if (!this.#isStopped) {
      this.#tickedAt ||= performance.now();
      this.#timer ??= setInterval(() => this.#tick(), this.#interval);
      // Started before any job, since the first one may block this thread.
      if (this.#thread) this.report();
      else this.#startThread();
      this.#receive(identity, echo);
    }
    return lastEpoch !== this.#epoch;
  }

  /** Makes the thread beat now, with the latest state. */
  report(): void {
    this.#thread?.postMessage(this.#report(this.identity));
  }

  /** The same, for a process that is exiting. */
  reportAndWait(): void {
    if (!this.#thread) return;
    this.#thread.postMessage({ ...this.#report(this.identity), isExiting: true });
    Atomics.wait(this.#exitReported, 0, 0, LONGEST_EXIT);
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    clearInterval(this.#timer);
    await this.#thread?.terminate();
  }

  #tick(): void {
    const lateness = Math.round(performance.now() - this.#tickedAt - this.#interval);
    this.#tickedAt = performance.now();
    if (lateness > this.#interval + SECOND / 10) {
      this.context.log.warn(`The event loop was blocked for at least ${formatDuration(lateness)}`, {
        stallMs: lateness,
      });
    }
    if (this.#thread) this.report();
    else this.#startThread();
  }

  #startThread(): void {
    const { config, settings, events } = this.context;
    const workerData: ThreadSettings = {
      redis: config.redis,
      prefix: config.prefix,
      report: this.#report(this.identity),
      maxStall: settings.embedded ? undefined : settings.maxStall,
      exitReported: this.#exitReported,
    };
    // The host's loaders and preloaded modules have no business in this thread.
    const env = { ...process.env, NODE_OPTIONS: '' };
    // It makes little garbage, and by default would hold on to megabytes of it.
    const resourceLimits = { maxYoungGenerationSizeMb: 1 };
    this.#thread = new Worker(source, { eval: true, execArgv: [], env, workerData, resourceLimits })
      .on('message', ({ identity, echo }: ThreadMessage) => this.#receive(identity, echo))
      .on('error', (error) => events.trouble(error))
      .on('exit', () => {
        this.#thread = undefined;
      });
  }

  #report(identity: string): Report {
    return {
      identity,
      lease: this.context.settings.lease,
      interval: this.#interval,
      ...this.owner.describe(identity),
    };
  }

  #receive(identity: string, echo: Echo): void {
    if (this.#isStopped || identity !== this.identity) return;
    if (echo.recovered) return this.owner.onLeaseLost(identity);
    this.#epoch = echo.epoch;
    const { clock, config, events } = this.context;
    clock.set(echo.now);
    if (echo.listingError) {
      const consequence = 'Until it can be used, operators do not see the jobs in queues.';
      events.trouble(keyRefusal(`${config.prefix}queues`, echo.listingError, consequence));
    }
    this.owner.onBeat(echo);
  }
}
