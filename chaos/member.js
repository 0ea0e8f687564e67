import { fork } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { LEASE, watchLeases } from './leases.js';

const here = (file) => fileURLToPath(new URL(file, import.meta.url));

/** One process of a run, a `server` or a `producer`, with a network of its own between it and Redis. */
export class Member {
  /** The signal that the harness sent to end it, if it has. */
  endedBy;
  acknowledged = 0;

  /** `settings` are the run's: `{ folder, dist, seed, rate }`. */
  constructor(role, name, settings, proxy) {
    Object.assign(this, { role, name, proxy, leases: watchLeases(proxy) });
    const options = { redis: proxy.url, lease: `${LEASE}ms`, shutdownTimeout: '500ms', concurrency: 50 };
    const [program, ...args] =
      role === 'server'
        ? [`${settings.dist}/cli/main.js`, 'run', '-r', here('app.js')]
        : [here('producer.js')];
    const log = openSync(join(settings.folder, `${name}.log`), 'a');
    this.process = fork(program, args, {
      env: { ...process.env, CHAOS: JSON.stringify({ ...settings, name, options }) },
      execArgv: [],
      stdio: ['ignore', log, log, 'ipc'],
      // Out of reach of the terminal's Ctrl-C, which is for the harness.
      detached: true,
    });
    closeSync(log);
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
    await this.exited;
    await this.proxy.close();
  }

  /** Whether it ended only because it was told to, and then properly. */
  get hasEndedWell() {
    const { exitCode, signalCode } = this.process;
    return this.endedBy === 'SIGTERM' ? exitCode === 0 : signalCode === this.endedBy;
  }
}
