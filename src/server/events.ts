import type { Job } from '../job/job.js';
import { Ambient } from '../support/ambient.js';
import { MINUTE } from '../support/duration.js';
import { YardmasterError } from '../support/errors.js';
import type { Log } from '../support/log.js';
import { callable, oneOf, Place } from '../support/options.js';
import { toError } from '../support/thrown.js';

/** What `app.on` can listen to. A handler may be async. */
export interface Handlers {
  /** A server is about to take its first job. Throwing stops it from starting. */
  startup(): unknown;
  /** It has stopped taking jobs. These run in reverse order of registration. */
  quiet(): unknown;
  /** Its last job has ended, so pools can be closed. These run in reverse order of registration. */
  shutdown(): unknown;
  /** It has renewed its lease, as it does every two seconds. */
  heartbeat(): unknown;
  /** An attempt failed, or, with no `job`, something went wrong in the server. For an error tracker. */
  error(error: Error, context: { job?: Job }): unknown;
  /** A job has failed for good: it is in the dead set, or was discarded by `retry: false`. */
  death(job: Job, error: Error): unknown;
}

type Handler = (...args: unknown[]) => unknown;

/** In a minute. */
const MOST_TROUBLES = 1000;

/** Each event that a handler has not finished with holds a job and its error. */
const MOST_EMITTING = 5000;

const eventName = oneOf<keyof Handlers>(['startup', 'quiet', 'shutdown', 'heartbeat', 'error', 'death']);

export class Events {
  readonly #handlers = new Map<keyof Handlers, readonly Handler[]>();
  readonly #unfinished = new Set<Promise<void>>();
  readonly #recentTroubles = new Set<string>();

  #emitting = 0;
  /** Set in the handlers that a server's stop waits for. */
  readonly #inAwaitedHandler = new Ambient<true>();
  /** The same for the others, up to their first `await`. Following them further would slow every promise. */
  #isInHandler = false;

  constructor(private readonly log: Log) {}

  /** Returns a function that removes the handler. */
  on(event: unknown, handler: unknown): () => void {
    const name = eventName(event, Place.inCode('app.on(): the event'));
    const added = callable<Handler>()(handler, Place.inCode('app.on(): the handler'));
    const runsFirst = name === 'quiet' || name === 'shutdown';
    this.#handlers.set(name, runsFirst ? [added, ...this.#of(name)] : [...this.#of(name), added]);
    return () =>
      void this.#handlers.set(
        name,
        this.#of(name).filter((other) => other !== added),
      );
  }

  async startup(): Promise<void> {
    for (const handler of this.#of('startup')) await handler();
  }

  /** Never rejects: a handler's error is logged, and the next handler runs. */
  async emit<Name extends keyof Handlers>(name: Name, ...args: Parameters<Handlers[Name]>): Promise<void> {
    const isAwaited = name === 'quiet' || name === 'shutdown';
    if (this.#of(name).length === 0) return;
    if (this.#emitting >= MOST_EMITTING && !isAwaited) return this.trouble(tooSlow());
    this.#emitting++;
    for (const handler of this.#of(name)) {
      try {
        await (isAwaited
          ? this.#inAwaitedHandler.run(true, () => handler(...args))
          : this.#call(handler, args));
      } catch (thrown) {
        this.log.error(`A handler of "${name}" failed`, { error: toError(thrown) });
      }
    }
    this.#emitting--;
  }

  /** A handler that stops its own server does not wait for that, since the server is waiting for the handler. */
  unlessInHandler(stopping: Promise<void>): Promise<void> {
    return this.#isInHandler || this.#inAwaitedHandler.value ? Promise.resolve() : stopping;
  }

  /** Emits without waiting for the handlers. */
  announce<Name extends keyof Handlers>(name: Name, ...args: Parameters<Handlers[Name]>): void {
    if (this.#of(name).length > 0) this.background(this.emit(name, ...args));
  }

  /** Lets `work` go on without its caller. Shutdown gives it a moment to end. */
  background(work: Promise<unknown>): void {
    const tracked: Promise<void> = work
      .catch((thrown) => this.trouble(thrown))
      .then(() => void this.#unfinished.delete(tracked));
    this.#unfinished.add(tracked);
  }

  async settled(): Promise<void> {
    while (this.#unfinished.size > 0) await Promise.all(this.#unfinished);
  }

  /** Reports a fault of the server's own, once a minute however often its loop runs into it. */
  trouble(thrown: unknown): void {
    const error = toError(thrown);
    const code = error instanceof YardmasterError ? error.code : undefined;
    const key = error.message.slice(0, 200);
    // A flood of different ones is one fault too.
    if (code === 'CLOSED' || this.#recentTroubles.has(key) || this.#recentTroubles.size >= MOST_TROUBLES)
      return;
    this.#recentTroubles.add(key);
    setTimeout(() => this.#recentTroubles.delete(key), MINUTE).unref();
    // The connection logs an outage itself.
    if (code !== 'REDIS_UNAVAILABLE')
      this.log.error(error.message, code && !error.cause ? { code } : { error });
    this.announce('error', error, {});
  }

  #call(handler: Handler, args: unknown[]): unknown {
    this.#isInHandler = true;
    try {
      return handler(...args);
    } finally {
      this.#isInHandler = false;
    }
  }

  #of(name: keyof Handlers): readonly Handler[] {
    return this.#handlers.get(name) ?? [];
  }
}

function tooSlow(): Error {
  return new YardmasterError(
    'TIMEOUT',
    `Skipping events, as the handlers of app.on() have not finished with ${MOST_EMITTING}. Make them quicker.`,
  );
}
