import { counted } from '../admin/words.js';
import type { Yardmaster } from '../app.js';
import { loadApp } from '../loader/load-app.js';
import { appMonitor } from '../monitoring/monitor.js';
import type { Launcher } from '../server/launcher.js';
import { formatDuration, SECOND } from '../support/duration.js';
import { within } from '../support/sleeper.js';
import { toError } from '../support/thrown.js';
import { confine } from './cluster/confine.js';
import { joinCluster } from './cluster/member.js';
import { exit, FAILURE, reportFailure } from './exit.js';
import type { MetricsFlags, ServerFlags } from './flags.js';
import { serveMetrics } from './metrics-port.js';
import { applyFlags, appPath } from './settings.js';

/** For enqueues that are still under way when the last job has ended. */
const LONGEST_CLOSE = SECOND;
/** For a job thread that was terminated only just now. */
const LONGEST_THREAD_END = SECOND / 4;

export async function run(
  flags: ServerFlags & MetricsFlags & { confine?: boolean },
  load = loadApp,
): Promise<void> {
  applyFlags(flags);
  const controls = new Controls();
  const reportToCluster = joinCluster();
  const require = appPath();
  const app = await load(require);
  if (flags.metricsPort !== undefined) await serveMetrics(appMonitor(app), flags, app.runtime.log);
  const takeControl = (server: Launcher) => {
    controls.attach(app, server);
    reportToCluster?.(server);
    introduce(app);
  };
  await app.launch({ require }, takeControl, flags.confine ? confine : undefined);
}

/** When jobs do not run, the server usually lacks their workers, or has another Redis or prefix than the client. */
function introduce({ runtime: { registry, connection, log } }: Yardmaster): void {
  const count = registry.all().filter(({ perform }) => perform).length;
  const prefix = connection.prefix && `, under the prefix ${connection.prefix}`;
  log.info(`Ready with ${counted(count, 'worker')}, on Redis at ${connection.where}${prefix}`);
  if (count === 0)
    log.warn('The app has no worker with a perform. Give -r their folder, or a file that imports them.');
}

/** What the CLI does with the process, and an embedded server leaves to its host: signals, errors and exit. */
class Controls {
  #running: { app: Yardmaster; server: Launcher } | undefined;
  #wasQuietedEarly = false;
  #isStopping = false;
  #exitCode = 0;

  constructor() {
    for (const signal of ['TERM', 'INT', 'TSTP', 'TTIN'])
      process.on(`SIG${signal}`, () => this.#obey(signal));
    // The terminal has closed. Dying at once would count as a crash against the running jobs.
    process.on('SIGHUP', () => this.#obey('TERM'));
    // Unhandled rejections arrive here too.
    process.on('uncaughtException', (thrown) => this.#crash(toError(thrown)));
  }

  /** Called just before the server takes its first job. */
  attach(app: Yardmaster, server: Launcher): void {
    this.#running = { app, server };
    server.onSignal = (signal) => this.#obey(signal);
    server.onOverrun = () => {
      this.#exitCode = FAILURE;
      void this.#stop();
    };
    if (this.#wasQuietedEarly || this.#isStopping) void server.quiet();
  }

  #obey(signal: string): void {
    const server = this.#running?.server;
    if (signal === 'TERM' || signal === 'INT') void this.#stop();
    else if (signal === 'TSTP' && server) void server.quiet();
    else if (signal === 'TSTP') this.#wasQuietedEarly = true;
    else if (signal === 'TTIN' && server) listRunningJobs(server);
  }

  #crash(error: Error): void {
    if (!this.#running) return void reportFailure(error);
    const { log, events } = this.#running.server.context;
    log.error('Stopping after an uncaught error. Look for a promise that nothing awaits.', { error });
    if (this.#exitCode !== FAILURE) events.background(events.emit('error', error, {}));
    this.#exitCode = FAILURE;
    this.#running.server.witness.noteCrash();
    void this.#stop();
  }

  async #stop(): Promise<void> {
    if (this.#isStopping) return;
    this.#isStopping = true;
    if (this.#running) {
      const { app, server } = this.#running;
      await server.stop();
      await within(LONGEST_CLOSE, app.close());
      if (!(await within(LONGEST_THREAD_END, server.runnersEnded))) killOnExit(server);
    }
    await exit(this.#exitCode);
  }
}

/** Node's exit waits for every thread, so only a signal ends the process. The app's exit listeners run first. */
function killOnExit({ context }: Launcher): void {
  context.log.warn(
    'A job thread is stuck in a native call, such as execSync. Ending the process with SIGKILL.',
  );
  process.on('exit', () => {
    process.kill(process.pid, 'SIGKILL');
    // A container's first process is deaf to its own signals.
    process.abort();
  });
}

function listRunningJobs({ capsules, context }: Launcher): void {
  const processors = capsules.flatMap(({ manager }) => [...manager.busy]);
  context.log.info(`Running ${processors.length} jobs`);
  for (const { task, startedAt } of [...processors, ...context.overruns.all]) {
    const { queue, attempt } = task?.job ?? {};
    task?.job.log.info(`Running for ${formatDuration(performance.now() - startedAt)}`, { queue, attempt });
  }
}
