import { fork } from 'node:child_process';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { LEASE, watchLeases } from './leases.js';

const here = (file) => fileURLToPath(new URL(file, import.meta.url));

/** Servers are killed every few seconds, so at the default of three, chance alone would sometimes single a job out. */
const MAX_CRASHES = 5;

/** One process of a run, a `server` or a `producer`, with a network of its own between it and Redis. */
export class Member {
  /** The signal that the harness sent to end it, or `itself`. */
  endedBy;
  /** The times `{ from, to }` at which it was cut off from Redis, and at which nobody read its output. */
  partitions = [];
  stalls = [];
  acknowledged = 0;

  /** `settings` are the run's: `{ folder, dist, seed, rate }`. */
  constructor(role, name, settings, proxy) {
    Object.assign(this, { role, name, proxy, leases: watchLeases(proxy) });
    const options = {
      redis: proxy.url,
      lease: `${LEASE}ms`,
      shutdownTimeout: '500ms',
      concurrency: 50,
      maxCrashes: MAX_CRASHES,
    };
    const [program, ...args] =
      role === 'server'
        ? [`${settings.dist}/cli/main.js`, 'run', '-r', here('app.js')]
        : [here('producer.js')];
    const log = createWriteStream(join(settings.folder, `${name}.log`));
    this.process = fork(program, args, {
      env: { ...process.env, CHAOS: JSON.stringify({ ...settings, name, options }) },
      execArgv: [],
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
      // Out of reach of the terminal's Ctrl-C, which is for the harness.
      detached: true,
    });
    for (const output of [this.process.stdout, this.process.stderr])
      output.on('data', (text) => log.write(text));
    this.process.once('close', () => log.end());
    this.exited = new Promise((resolve) => this.process.once('exit', resolve));
    this.hasStarted = new Promise((resolve) =>
      this.process.once('message', () => resolve(true)).once('exit', () => resolve(false)),
    );
    this.process.on('message', ({ acknowledged = 0 }) => {
      this.acknowledged += acknowledged;
    });
  }

  async end(signal) {
    if (this.process.kill(signal)) this.endedBy = signal;
    this.endedBy ??= 'itself';
    await this.exited;
    await this.proxy.close();
  }

  /** Whether it ended only because it was told to, and then properly. */
  get hasEndedWell() {
    const { exitCode, signalCode } = this.process;
    return this.endedBy === 'SIGTERM' ? exitCode === 0 : signalCode === this.endedBy;
  }
}
