import type { ServerConfig } from '../config/config.js';
import { RedisClock } from '../store/clock.js';
import { Notices } from '../store/notices.js';
import { detached } from '../support/ambient.js';
import { HOUR, SECOND } from '../support/duration.js';
import { YardmasterError } from '../support/errors.js';
import { Sleeper, within } from '../support/sleeper.js';
import type { Report } from './beat.js';
import { Capsule } from './capsule.js';
import { StopRequest } from './child-programs.js';
import type { ServerContext } from './context.js';
import type { Extension, ExtensionFactory, Host } from './extension.js';
import { Heartbeat } from './heartbeat.js';
import { Housekeeping } from './housekeeping.js';
import { MemoryBudget } from './memory-budget.js';
import { Morgue } from './morgue.js';
import { Overruns } from './overruns.js';
import { describeProcess } from './profile.js';
import { emptyProcess, Recovery } from './recovery.js';
import { ABORT_GRACE } from './running-job.js';
import type { Runtime } from './runtime.js';
import { Scheduler } from './scheduler.js';
import { describeQueues, likelySlips } from './served-queues.js';
import type { Server } from './server.js';
import { Suspects } from './suspects.js';
import { unknownWorkers } from './unknown-workers.js';
import { Witness } from './witness.js';

/** How long each last step of a shutdown may take: Redis may be away, and a handler may hang. */
const STEP_LIMIT = SECOND;

/** One running server: its heartbeat, its scheduler, and its capsules. */
export class Launcher implements Server, Host {
  readonly context: ServerContext;
  readonly startedAt = performance.now();
  capsules: readonly Capsule[] = [];
  isQuiet = false;
  /** Once it has stopped, this is pending only while a job thread is stuck in a native call. */
  runnersEnded: Promise<unknown> = Promise.resolve();
  /** Receives `TSTP`, `TERM` or `TTIN` when an operator sends one through Redis. */
  onSignal: ((signal: string) => void) | undefined;
  /** Called when so many aborted jobs run on that it takes no more. */
  onOverrun: (() => void) | undefined;
  readonly extensions: readonly Extension[];
  readonly suspects: Suspects = new Suspects(this);
  readonly witness: Witness = new Witness(this, () => this.#heartbeat.reportAndWait());
  readonly #heartbeat: Heartbeat;
  readonly #scheduler: Scheduler;
  readonly #recovery: Recovery;
  readonly #housekeeping: Housekeeping;
  readonly #rejoinPause = new Sleeper();
  #trimTimer: NodeJS.Timeout | undefined;
  #lostIdentity: string | undefined;
  #quieting: Promise<void> | undefined;
  #stopping: Promise<void> | undefined;

  constructor(
    runtime: Runtime,
    settings: ServerConfig,
    extensions: readonly ExtensionFactory[],
    private readonly onStopped: () => void,
  ) {
    const slots = settings.capsules.reduce((sum, { concurrency }) => sum + concurrency, 0);
    this.context = {
      ...runtime,
      settings,
      clock: new RedisClock(),
      notices: new Notices(runtime.subscriber),
      morgue: new Morgue(runtime, settings),
      overruns: new Overruns(slots, () => this.#followOverruns()),
      memoryBudget: new MemoryBudget(runtime.connection),
      stopRequest: new StopRequest(),
      observers: [],
      members: { ...runtime.members },
    };
    this.extensions = extensions.map((create) => create(this));
    this.context.observers.push(...this.extensions.flatMap(({ observer }) => observer ?? []));
    Object.assign(this.context.members, ...this.extensions.map(({ members }) => members));
    this.#scheduler = new Scheduler(this.context, (job) =>
      this.extensions.some((extension) => extension.needsDueTime?.(job)),
    );
    this.#recovery = new Recovery(this.context);
    this.#housekeeping = new Housekeeping(this.context);
    this.#heartbeat = new Heartbeat(this.context, {
      describe: (identity) => this.#describe(identity),
      onLeaseLost: (identity) => void this.#rejoin(identity),
      onBeat: ({ expired, signal, needsHousekeeping, answers }) => {
        this.#recovery.recoverExpired(expired.split(' ').filter(Boolean));
        if (needsHousekeeping) void this.#housekeeping.run();
        if (signal) this.onSignal?.(signal);
        for (const extension of this.extensions) extension.beat?.(answers);
        void runtime.events.emit('heartbeat');
      },
    });
  }

  get identity(): string {
    return this.#heartbeat.identity;
  }

  async start(): Promise<void> {
    const { settings, events, notices, morgue, overruns, log } = this.context;
    const screens = [...this.extensions.flatMap(({ screen }) => screen ?? []), unknownWorkers];
    const onLeaseLost = (identity: string) => void this.#rejoin(identity);
    this.capsules = settings.capsules.map(
      (capsule) => new Capsule(this.context, capsule, screens, this.suspects, onLeaseLost),
    );
    try {
      for (const extension of this.extensions) await extension.prepare?.();
      await Promise.all(this.capsules.map((capsule) => capsule.prepare()));
      await events.startup();
      await this.#heartbeat.join();
    } catch (error) {
      for (const capsule of this.capsules) capsule.quiet();
      await this.#stopRunners();
      throw error;
    }

    this.witness.start();
    notices.on('deleted', (jid) => overruns.release(({ job }) => job.jid === jid));
    notices.on('housekeeping', () => this.#housekeeping.wake());
    notices.open();
    for (const extension of this.extensions) extension.start?.();
    for (const { name, concurrency, queues, fetch } of this.capsules) {
      log.info(`Serving ${describeQueues(queues)}`, { capsule: name, concurrency });
      fetch.open(this.identity);
    }
    const served = this.capsules.flatMap(({ queues }) => queues.names);
    for (const slip of likelySlips(this.context, served)) log.warn(slip);
    void this.#scheduler.run();
    this.#trimTimer = setInterval(() => morgue.trim(), HOUR);
    void morgue.trim();
  }

  quiet(): Promise<void> {
    this.#quieting ??= detached(() => this.#quiet());
    return this.context.events.unlessInHandler(this.#quieting);
  }

  stop(): Promise<void> {
    this.#stopping ??= detached(() => this.#stop()).finally(this.onStopped);
    return this.context.events.unlessInHandler(this.#stopping);
  }

  #followOverruns(): void {
    const { overruns, log } = this.context;
    if (this.isQuiet) return;
    for (const { fetch } of this.capsules) fetch.lookSoon();
    if (!overruns.isFull) return;
    log.error(
      `Taking no more jobs, as ${overruns.size} that were aborted are still running. ` +
        'Pass job.signal to whatever they wait for, or run them in a thread capsule.',
    );
    this.onOverrun?.();
  }

  async #quiet(): Promise<void> {
    this.isQuiet = true;
    this.context.log.info('Quiet: taking no more jobs');
    this.#scheduler.stop();
    for (const extension of this.extensions) extension.quiet?.();
    for (const capsule of this.capsules) capsule.quiet();
    this.#heartbeat.report();
    // Not in this call, since a handler may stop the server again.
    await undefined;
    await this.context.events.emit('quiet');
  }

  async #stop(): Promise<void> {
    const { settings, events, stopRequest, log } = this.context;
    stopRequest.make();
    const deadline = performance.now() + settings.shutdownTimeout;
    const timeLeft = () => Math.max(deadline - performance.now(), STEP_LIMIT);
    const all = (work: (capsule: Capsule) => Promise<void>) => Promise.all(this.capsules.map(work));

    const jobsEnd = Promise.all([this.quiet(), all(({ manager }) => manager.idle())]);
    if (!(await within(settings.shutdownTimeout, jobsEnd))) {
      this.#abandon(
        new YardmasterError('SHUTDOWN', 'The server is shutting down, and the job will run again.'),
      );
      // The job that crashed the server may be on its way to the dead set.
      await within(ABORT_GRACE + (this.witness.hasCrashed ? STEP_LIMIT : 0), jobsEnd);
    }
    await this.#stopRunners();

    // A finished job would run again if Redis never heard of it, which is worth the rest of the timeout.
    const owesOutcomes = this.capsules.some(({ fetch }) => fetch.owesOutcomes);
    await within(
      owesOutcomes ? timeLeft() : STEP_LIMIT,
      all(({ fetch }) => fetch.flush()),
    );
    await this.#leave();

    await within(
      timeLeft(),
      events.settled().then(() => events.emit('shutdown')),
    );
    log.info('Stopped');
  }

  #stopRunners(): Promise<unknown> {
    this.runnersEnded = Promise.all(this.capsules.map(({ manager }) => manager.stop()));
    return within(STEP_LIMIT, this.runnersEnded);
  }

  async #leave(): Promise<void> {
    const { connection, log } = this.context;
    this.witness.stop();
    for (const capsule of this.capsules) capsule.close();
    clearInterval(this.#trimTimer);
    this.#rejoinPause.stop();
    this.#housekeeping.stop();
    this.context.memoryBudget.stop();
    this.context.notices.close();
    for (const extension of this.extensions) extension.stop?.();

    let returned: number | undefined;
    const leaving = emptyProcess(connection, this.identity, 'leaving').then((jobs) => {
      returned = jobs;
    });
    await Promise.all([this.#heartbeat.stop(), within(STEP_LIMIT, leaving)]);
    if (returned === undefined)
      log.warn('Could not sign off with Redis. Another server will recover any unfinished jobs.');
    else if (returned > 0)
      log.warn(`Returned ${returned} unfinished jobs to their queues`, { jobs: returned });
  }

  /** Another process took this one for dead and has its jobs, or Redis has lost its data. */
  async #rejoin(lostIdentity: string): Promise<void> {
    if (lostIdentity === this.#lostIdentity) return;
    this.#lostIdentity = lostIdentity;
    const { connection, events, log } = this.context;
    for (const capsule of this.capsules) capsule.close();

    for (let pause = 0; await this.#rejoinPause.sleep(pause); pause = SECOND) {
      try {
        const wasEmptied = await this.#heartbeat.join();
        if (wasEmptied) {
          // The running jobs are then the only copies, so they go on.
          log.error(
            'Redis has lost its data. Carrying on, but jobs that were waiting are gone: turn on persistence.',
          );
        } else {
          log.warn('This process was taken for dead, and its jobs run elsewhere. Aborting them here.');
          this.#abandon(
            new YardmasterError('LEASE_LOST', 'This process lost its lease, and the job runs elsewhere.'),
          );
        }
        if (!(await this.#rejoinPause.sleep(0)))
          return void (await emptyProcess(connection, this.identity, 'leaving'));
        for (const { fetch } of this.capsules) fetch.open(this.identity);
        return;
      } catch (error) {
        events.trouble(error);
      }
    }
  }

  #describe(identity: string): Omit<Report, 'identity' | 'lease' | 'interval'> {
    const { profile, work } = describeProcess(identity, this);
    return {
      profile: Object.assign(profile, ...this.extensions.map((extension) => extension.profile?.())),
      work,
      ifEnded: this.witness.ifEnded,
      errands: Object.assign({}, ...this.extensions.map((extension) => extension.beatErrands?.())),
    };
  }

  #abandon(reason: YardmasterError): void {
    for (const { manager } of this.capsules) manager.abandon(reason);
  }
}
