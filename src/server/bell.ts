import { Connection, type ConnectionOptions } from '../store/connection.js';
import { DEFAULT_SILENCE } from '../store/watchdog.js';
import { SECOND } from '../support/duration.js';

/** One wait, in seconds. Its end shows that the socket is alive. */
const WAIT = 8;
const SLOW_SWEEP = 900;
const QUICK_SWEEP = 40;
const QUICK_SWEEPS_LAST = 5 * SECOND;

interface Listener {
  /** This capsule has taken the token of `queue`. */
  onRing(queue: string): void;
  onSweep(): void;
  /** The wait is over, with no token. */
  onTimeout(): void;
}

/**
 * Tells an idle capsule when to look for jobs. A push leaves a token on its queue's bell, which wakes one
 * capsule; sweeps find the jobs that rang no bell, such as Ruby's.
 */
export class Bell {
  readonly #connection: Connection;
  readonly #keyStart: string;
  readonly #slowSweep: NodeJS.Timeout;
  #quickSweep: NodeJS.Timeout | undefined;
  #quickUntil = 0;
  #isListening = false;

  constructor(
    { redis, prefix }: ConnectionOptions,
    private readonly listener: Listener,
  ) {
    this.#connection = new Connection({ redis, prefix, silence: WAIT * SECOND + DEFAULT_SILENCE });
    this.#keyStart = `${prefix}yardmaster:bell:`;
    this.#slowSweep = setInterval(() => listener.onSweep(), SLOW_SWEEP);
  }

  listen(queues: readonly string[]): void {
    if (this.#isListening) return;
    this.#isListening = true;
    const keys = queues.map((queue) => this.#keyStart + queue);
    this.#connection
      .call((redis) => redis.blpop(keys, WAIT))
      .then(
        (token) => {
          this.#isListening = false;
          if (token) this.listener.onRing(token[0].slice(this.#keyStart.length));
          else this.listener.onTimeout();
        },
        // The turn reports what is wrong with Redis, and the next sweep tries again.
        () => {
          this.#isListening = false;
        },
      );
  }

  /** The capsule has just looked, so the next sweep can wait. */
  looked(wasSweep: boolean, foundJobs: boolean): void {
    this.#slowSweep.refresh();
    clearTimeout(this.#quickSweep);
    // Where there was one job without a bell, more tend to follow.
    if (wasSweep && foundJobs) this.#quickUntil = performance.now() + QUICK_SWEEPS_LAST;
    if (performance.now() < this.#quickUntil)
      this.#quickSweep = setTimeout(() => this.listener.onSweep(), QUICK_SWEEP);
  }

  close(): void {
    clearInterval(this.#slowSweep);
    clearTimeout(this.#quickSweep);
    this.#connection.close();
  }
}
