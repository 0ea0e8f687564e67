// The inside of a job thread. It is driven by the app that the thread loads, and not the other way round, so
// that it comes from the app's own copy of this package even when that copy is part of a bundle.
import type { Writable } from 'node:stream';
import { serialize } from 'node:v8';
import type { ServerOptions } from '../../config/options.js';
import type { ServerMiddleware } from '../../job/job.js';
import { deferred } from '../../support/deferred.js';
import { SECOND } from '../../support/duration.js';
import { YardmasterError } from '../../support/errors.js';
import type { Fields, Level, Logger } from '../../support/log.js';
import { within } from '../../support/sleeper.js';
import { declaredMiddleware, mismatch } from './blueprint.js';
import { Channel } from './channel.js';
import { LogWindow } from './log-window.js';
import { type LoadedApp, Performer } from './performer.js';
import { packError } from './portable.js';
import { LOADING, type ServerSide, type ThreadData, type ThreadSide, threadData } from './protocol.js';

/** How long a module that did not wait for its `app.start()` gets to define the rest. */
const LONGEST_REST = 5 * SECOND;

class Resident {
  readonly #server: Channel<ServerSide>;
  readonly #window: LogWindow;
  readonly #apps: LoadedApp[] = [];
  readonly #started = deferred<LoadedApp>();
  #startOptions: ServerOptions | undefined;
  #performer: Performer | undefined;

  /** Lines go to the server's logger. */
  readonly logger: Logger = {
    debug: this.#forward('debug'),
    info: this.#forward('info'),
    warn: this.#forward('warn'),
    error: this.#forward('error'),
  };

  constructor(private readonly data: ThreadData) {
    this.#server = new Channel(data.port);
    this.#window = new LogWindow(data.logCounters);
    this.#divert(process.stdout, 1);
    this.#divert(process.stderr, 2);
  }

  /** For each app that the thread's module makes. */
  welcome(app: LoadedApp): void {
    if (this.#apps.push(app) > 1) return;
    // Unhandled rejections arrive here too.
    process.prependListener('uncaughtException', (thrown) => this.#crash(thrown));
    process.prependListener('exit', () => this.#assignBlame());
    this.#serve().catch((thrown) => this.#crash(thrown));
  }

  /** Stands in for `app.start()`. It never resolves, as the code that waits for a server is the host's. */
  park(app: LoadedApp, options: ServerOptions): Promise<never> {
    this.#startOptions ??= options;
    this.#started.resolve(app);
    return new Promise(() => {});
  }

  async #serve(): Promise<void> {
    const loading: Promise<object> = Reflect.get(globalThis, Symbol.for(LOADING));
    const loaded = loading.then((exports) => this.#chooseApp(Object.values(exports)));
    loaded.catch((thrown) => this.#crash(thrown));
    const app = await Promise.race([this.#started.promise, loaded]);

    const findMismatch = () => mismatch(this.data, app.runtime, this.#middleware(app));
    if (findMismatch()) await within(LONGEST_REST, loaded);
    const problem = findMismatch();
    if (problem) throw new YardmasterError('INVALID_APP', problem);

    const middleware = () => this.#middleware(app);
    this.#performer = new Performer(app, this.data, middleware, this.#server);
    this.#server.listen<ThreadSide>(this.#performer);
    this.#server.tell('ready');
  }

  /** A bundle often exports nothing. */
  #chooseApp(exported: unknown[]): LoadedApp {
    return this.#apps.find((app) => exported.includes(app)) ?? (this.#apps[0] as LoadedApp);
  }

  #middleware({ runtime }: LoadedApp): ServerMiddleware[] {
    const { capsule, middlewareFrom } = this.data;
    const own =
      middlewareFrom === 'start'
        ? this.#startOptions?.capsules?.[capsule]?.middleware
        : declaredMiddleware(runtime.config, capsule);
    return [...runtime.middleware, ...(own ?? [])];
  }

  #forward(level: Level): Logger[Level] {
    return (fields: Fields, message: string) => {
      const size = serialize(fields).length + message.length;
      if (this.#window.admits(size)) this.#server.tell('log', level, fields, message, size);
    };
  }

  /** Node would keep all but the first write until this thread's event loop is free, and lose them if it ends. */
  #divert(stream: Writable, fd: 1 | 2): void {
    stream._writev = (chunks, done) => {
      for (const { chunk, encoding } of chunks) {
        // A copy of its own, or all of the pool that it lies in would be sent.
        const bytes = new Uint8Array(Buffer.from(chunk, encoding));
        if (this.#window.admits(bytes.length)) this.#server.tell('print', fd, bytes);
      }
      done();
    };
  }

  /** Listeners to a crash or an exit run as part of the code that caused it. */
  #assignBlame(): void {
    if (this.#performer?.isInLatestJob) this.#server.tell('blameLatestJob');
  }

  #crash(thrown: unknown): never {
    this.#assignBlame();
    this.#server.tell('crash', packError(thrown));
    process.exit(1);
  }
}

/** Undefined anywhere but in a job thread. */
export const resident: Resident | undefined = threadData && new Resident(threadData);
