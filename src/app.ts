import { Admin } from './admin/admin.js';
import { Client } from './client/client.js';
import { type Enqueued, enqueueAll, type JobDescription } from './client/description.js';
import type { ClientMiddleware } from './client/middleware.js';
import { Template } from './client/template.js';
import { loadConfig, type ServerConfig, serverConfig } from './config/config.js';
import { refuseStartWhileLoading } from './config/loading.js';
import type { ServerOptions, YardmasterOptions } from './config/options.js';
import { type Batch, Batches, type BatchOptions } from './features/batches/batches.js';
import { BatchStore } from './features/batches/store.js';
import { Contexts } from './features/context/contexts.js';
import { type CronOptions, defineCron } from './features/cron/table.js';
import { ContextCheckingOutbox } from './features/deduplication/context-check.js';
import { jobMembers } from './features/job-members.js';
import { encodeNamedJob, type NamedJob } from './features/job-options.js';
import { routingCheck } from './features/manifest/routing-check.js';
import { Results } from './features/results/results.js';
import { Transactions } from './features/transactions/transactions.js';
import { type AnyArgs, defineWorker, type SchemaWorker, type WorkerDefinition } from './features/workers.js';
import type { ServerMiddleware } from './job/job.js';
import { Registry } from './job/registry.js';
import { Events, type Handlers } from './server/events.js';
import type { Launcher } from './server/launcher.js';
import type { Runtime } from './server/runtime.js';
import type { Server } from './server/server.js';
import { resident } from './server/threads/resident.js';
import { Connection } from './store/connection.js';
import { outageLog } from './store/outage.js';
import { Subscriber } from './store/subscriber.js';
import { detached } from './support/ambient.js';
import { brand } from './support/brand.js';
import { defaultLogger } from './support/default-logger.js';
import { YardmasterError } from './support/errors.js';
import { Log } from './support/log.js';
import { callable, Place } from './support/options.js';
import { APP, Worker } from './worker.js';

/** One application's workers, routing and connection to Redis. Make one, and export it. */
export class Yardmaster {
  /** What operators can read and do. */
  readonly admin: Admin;
  /** @internal */
  readonly runtime: Runtime;
  /** @internal */
  readonly client: Client;
  /** @internal */
  readonly batches: Batches;
  /** @internal */
  readonly results: Results;
  /** @internal The servers that have started, and not yet stopped. */
  readonly running = new Set<Launcher>();
  readonly #contexts: Contexts;
  readonly #transactions: Transactions;
  readonly #servers = new Set<Promise<Launcher>>();
  #closing: Promise<void> | undefined;

  /** Connects when it first has to. */
  constructor(options: YardmasterOptions = {}) {
    const config = loadConfig(options);
    const log = new Log(resident?.logger ?? config.logger ?? defaultLogger(config.verbose));
    const connection = new Connection({ redis: config.redis, prefix: config.prefix, ...outageLog(log) });
    const registry = new Registry(config.hotReload);
    this.runtime = {
      config,
      log,
      connection,
      subscriber: new Subscriber(config),
      registry,
      events: new Events(log),
      middleware: [],
      members: {},
    };
    this.results = new Results(this.runtime);
    this.#contexts = new Contexts(config.maxJobSize);
    const outbox = new ContextCheckingOutbox(this.runtime, routingCheck(this.runtime));
    this.client = new Client(outbox, (jobs) => this.#contexts.amend(jobs));
    this.admin = new Admin(this.runtime, this.client);
    this.#transactions = new Transactions(this.client, connection);
    this.batches = new Batches(this.client, new BatchStore(connection));
    Object.assign(this.runtime.members, jobMembers(this.#contexts, this.batches));
    if (resident) resident.welcome(this);
    else for (const warning of config.warnings) log.warn(warning);
  }

  /** Defines a worker with a schema. Callers pass the schema's input, and `perform` gets its output. */
  worker<Input extends AnyArgs, Output extends AnyArgs, Result = unknown>(
    options: SchemaWorker<Input, Output, Result>,
  ): Worker<Input, Awaited<Result>>;
  /** Defines a worker, and routes it to its queue. The types of its arguments come from `perform`. */
  worker<Args extends AnyArgs, Result = unknown>(
    options: WorkerDefinition<Args, Result, NoInfer<Args>>,
  ): Worker<Args, Awaited<Result>>;
  /** Defines a worker whose `key` stands above `perform`, and so cannot take its types from there. */
  worker<Args extends AnyArgs, KeyArgs extends Args, Result = unknown>(
    options: WorkerDefinition<Args, Result, KeyArgs>,
  ): Worker<Args, Awaited<Result>>;
  worker(options: unknown): Worker {
    const { config, registry } = this.runtime;
    const definition = this.#contexts.bind(defineWorker(options, config.router));
    registry.add(definition);
    return new Worker(this, new Template(definition, config.maxJobSize));
  }

  /** Enqueues jobs made by `W.job()`: all of them or none. */
  enqueue(jobs: readonly JobDescription[]): Promise<Enqueued[]> {
    return enqueueAll(this.client, jobs);
  }

  /** Enqueues a job by its worker's name, which this app need not know. Resolves to the jid. */
  async push(job: NamedJob): Promise<string> {
    const encoded = encodeNamedJob(job, this.runtime.registry, this.runtime.config);
    return (await this.client.send([encoded])).get(encoded.jid) ?? encoded.jid;
  }

  /**
   * Holds back the jobs that `work` enqueues. They reach Redis together once it resolves, and a throw drops
   * them. Put it around a database transaction, so that no job runs before its rows exist.
   */
  transactional<T>(work: () => T): Promise<Awaited<T>> {
    return this.#transactions.run(work);
  }

  /** Calls `work`, and gives JSON `values` to the jobs that it enqueues, their logs, and the jobs after those. */
  withContext<T>(values: object, work: () => T): T {
    return this.#contexts.with(values, work);
  }

  /** Enqueues `jobs` as a batch, and each callback once, when its time comes. Resolves when Redis has them all. */
  batch(options: BatchOptions): Promise<Batch> {
    return this.batches.create(options);
  }

  /** Enqueues `job` at each tick of `schedule`: once, however many of this app's servers are running. */
  cron(name: string, options: CronOptions): void {
    defineCron(this.runtime, this.client, name, options);
  }

  /** Adds middleware around every enqueue. The first added is outermost. */
  useClient(middleware: ClientMiddleware): void {
    this.client.middleware.push(callable<ClientMiddleware>()(middleware, Place.inCode('The middleware')));
  }

  /** Adds middleware around every run. The first added is outermost. */
  useServer(middleware: ServerMiddleware): void {
    this.runtime.middleware.push(callable<ServerMiddleware>()(middleware, Place.inCode('The middleware')));
  }

  /** Listens to this app's servers. Returns a function that removes the handler. */
  on<Event extends keyof Handlers>(event: Event, handler: Handlers[Event]): () => void {
    return this.runtime.events.on(event, handler);
  }

  /**
   * Runs jobs inside this process, two at a time by default. It sets no signal handlers and never exits, so
   * call `stop()` or `app.close()` when the host shuts down. Under `hotReload` it returns the running server.
   */
  start(options: ServerOptions = {}): Promise<Server> {
    if (!resident) refuseStartWhileLoading();
    return detached(() => this.launch(options));
  }

  /** Stops this app's servers, waits for enqueues that are under way, and disconnects. */
  close(): Promise<void> {
    this.#closing ??= detached(() => this.#close());
    return this.runtime.events.unlessInHandler(this.#closing);
  }

  /** @internal The CLI passes `takeControl`, which gets the server just before its first job. */
  async launch(
    options: ServerOptions,
    takeControl?: (server: Launcher) => void,
    adjust = (settings: ServerConfig) => settings,
  ): Promise<Launcher> {
    if (resident) return resident.park(this, options);
    if (this.#closing)
      throw new YardmasterError('CLOSED', 'The app is closed. Make a new one to start again.');
    const settings = adjust(serverConfig(this.runtime.config, options, !takeControl));
    const [running] = this.#servers;
    if (running && this.runtime.config.hotReload) return running;

    const forget = () => void this.#servers.delete(starting);
    // A process that only enqueues never loads the server.
    const modules = Promise.all([import('./server/launcher.js'), import('./features/extensions.js')]);
    const starting: Promise<Launcher> = modules.then(async ([{ Launcher }, { EXTENSIONS }]) => {
      const launcher = new Launcher(this.runtime, settings, EXTENSIONS, () => {
        this.running.delete(launcher);
        forget();
      });
      await launcher.start();
      this.running.add(launcher);
      takeControl?.(launcher);
      return launcher;
    });
    starting.catch(forget);
    this.#servers.add(starting);
    return starting;
  }

  /** @internal */
  get isServing(): boolean {
    return this.#servers.size > 0;
  }

  /** @internal */
  get [APP](): this {
    return this;
  }

  async #close(): Promise<void> {
    // At once, so that it is no crash if the host exits next.
    for (const server of this.running) void server.stop();
    await Promise.allSettled([...this.#servers].map(async (server) => (await server).stop()));
    await this.#transactions.settle();
    await this.client.close();
    this.results.close();
    this.runtime.connection.close();
  }
}
brand(Yardmaster, 'Yardmaster');
