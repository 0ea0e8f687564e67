import type { ServerConfig } from '../config/config.js';
import { RedisClock } from '../store/clock.js';
import { Notices } from '../store/notices.js';
import { detached } from '../support/ambient.js';
import { HOUR, SECOND } from '../support/duration.js';
import { YardmasterError } from '../support/errors.js';
import { Sleeper, within } from '../support/sleeper.js';
import type { Report } from './beat.js';
import { Capsule } from './capsule.js';
import type { ServerContext } from './context.js';
import type { Extension, ExtensionFactory, Host } from './extension.js';
import { Heartbeat } from './heartbeat.js';
import { Housekeeping } from './housekeeping.js';
import { Morgue } from './morgue.js';
import { describeProcess } from './profile.js';
import { Recovery } from './recovery.js';
import { ABORT_GRACE } from './running-job.js';
import type { Runtime } from './runtime.js';
import { Scheduler } from './scheduler.js';
import { describeQueues, likelySlips } from './served-queues.js';
import type { Server } from './server.js';
import { Suspects } from './suspects.js';
import { unknownWorkers } from './unknown-workers.js';

/** How long each last step of a shutdown may take: Redis may be away, and a handler may hang. */
const STEP_LIMIT = SECOND;

/** One running server: its heartbeat, its scheduler, and its capsules. */
export class Launcher implements Server, Host {
  readonly context: ServerContext;
  readonly startedAt = performance.now();
  capsules: readonly Capsule[] = [];
  isQuiet = false;
  /** It is stopping for an uncaught error, so the jobs that it cannot finish count a crash. */
  hasCrashed = false;
  /** Once it has stopped, this is pending only while a job thread is stuck in a native call. */
  runnersEnded: Promise<unknown> = Promise.resolve();
  /** Receives `TSTP`, `TERM` or `TTIN` when an operator sends one through Redis. */
  onSignal: ((signal: string) => void) | undefined;
  readonly extensions: readonly Extension[];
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
    const [clock, notices, morgue] = [
      new RedisClock(),
      new Notices(runtime.subscriber),
      new Morgue(runtime, settings),
    ];
    this.context = {
      ...runtime,
      settings,
      clock,
      notices,
      morgue,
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
    const { settings, events, notices, morgue, log } = this.context;
    const screens = [
      ...this.extensions.flatMap(({ screen }) => screen ?? []),
      unknownWorkers,
      new Suspects(settings.maxCrashes),
    ];
    const onLeaseLost = (identity: string) => void this.#rejoin(identity);
    this.capsules = settings.capsules.map(
      (capsule) => new Capsule(this.context, capsule, screens, onLeaseLost),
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
    return this.#quieting;
  }

  stop(): Promise<void> {
    this.#stopping ??= detached(() => this.#stop()).finally(this.onStopped);
    return this.#stopping;
  }

  async #quiet(): Promise<void> {
    this.isQuiet = true;
    this.context.log.info('Quiet: taking no more jobs');
    this.#scheduler.stop();
    for (const extension of this.extensions) extension.quiet?.();
    for (const capsule of this.capsules) capsule.quiet();
    this.#heartbeat.report();
    await this.context.events.emit('quiet');
  }

  async #stop(): Promise<void> {
    const { settings, events, log } = this.context;
    const deadline = performance.now() + settings.shutdownTimeout;
    const timeLeft = () => Math.max(deadline - performance.now(), STEP_LIMIT);
    const all = (work: (capsule: Capsule) => Promise<void>) => Promise.all(this.capsules.map(work));

    const jobsEnd = Promise.all([this.quiet(), all(({ manager }) => manager.idle())]);
    if (!(await within(settings.shutdownTimeout, jobsEnd))) {
      this.#abandon(
        new YardmasterError('SHUTDOWN', 'The server is shutting down, and the job will run again.'),
      );
      await within(ABORT_GRACE, jobsEnd);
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
    const { log } = this.context;
    for (const capsule of this.capsules) capsule.close();
    clearInterval(this.#trimTimer);
    this.#rejoinPause.stop();
    this.#housekeeping.stop();
    this.context.notices.close();
    for (const extension of this.extensions) extension.stop?.();

    let returned: number | undefined;
    const leaving = this.#recovery.empty(this.identity, this.hasCrashed ? 'died' : 'leaving').then((jobs) => {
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
    const { events, log } = this.context;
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
          return void (await this.#recovery.empty(this.identity, 'leaving'));
        for (const { fetch } of this.capsules) fetch.open(this.identity);
        return;
      } catch (error) {
        events.trouble(error);
      }
    }
  }

  #describe(identity: string): Pick<Report, 'profile' | 'work' | 'errands'> {
    const { profile, work } = describeProcess(identity, this);
    return {
      profile: Object.assign(profile, ...this.extensions.map((extension) => extension.profile?.())),
      work,
      errands: Object.assign({}, ...this.extensions.map((extension) => extension.beatErrands?.())),
    };
  }

  #abandon(reason: YardmasterError): void {
    for (const { manager } of this.capsules) manager.abandon(reason);
  }
}
