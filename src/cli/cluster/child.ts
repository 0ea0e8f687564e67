import { type ChildProcess, spawn } from 'node:child_process';
import { deferred } from '../../support/deferred.js';
import { formatDuration, SECOND } from '../../support/duration.js';
import type { Log } from '../../support/log.js';
import { within } from '../../support/sleeper.js';
import type { Command } from './child-command.js';
import {
  type ChildMessage,
  type ClusterMessage,
  describeExit,
  type Envelope,
  type Figures,
  LONGEST_START,
  MEMBER_VARIABLE,
  type Status,
} from './messages.js';

/** How long a child may outlast its shutdown timeout. */
const MARGIN = 5 * SECOND;

/** One `yardmaster run` process, as the cluster sees it. */
export class Child {
  /** Resolves to true once it is serving, and to false if it ends before that. */
  readonly ready: Promise<boolean>;
  /** Resolves to how it ended, in words. */
  readonly ended: Promise<string>;
  readonly log: Log;
  status: Status | undefined;
  onStatus: ((status: Status) => void) | undefined;
  onFigures: ((figures: Figures) => void) | undefined;
  readonly #process: ChildProcess;
  readonly #listening = deferred();
  #stopping: Promise<void> | undefined;

  constructor(command: Command, log: Log) {
    const { words, cwd, env } = command();
    this.#process = spawn(words[0] as string, words.slice(1), {
      cwd,
      stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
      serialization: 'advanced',
      env: { ...env, [MEMBER_VARIABLE]: 'true' },
      // In a process group of its own, it gets a terminal's Ctrl-C only from the cluster, and so only once.
      detached: true,
    });
    this.log = log.child({ child: this.#process.pid });

    const [ready, ended] = [deferred<boolean>(), deferred<string>()];
    this.ready = ready.promise;
    this.ended = ended.promise;
    void this.ended.then(() => ready.resolve(false));
    // Unlike `exit`, this comes after its last message.
    this.#process.on('close', (code, signal) => ended.resolve(describeExit(code, signal)));
    this.#process.on('error', (error) => ended.resolve(`could not be started (${error.message})`));
    this.#process.on('message', (envelope: Envelope<ChildMessage>) => {
      const message = envelope?.yardmaster;
      if (message === 'listening') return this.#listening.resolve();
      if (!message) return;
      if ('reading' in message) return this.onFigures?.(message);
      this.status = message;
      ready.resolve(true);
      this.onStatus?.(message);
    });
    void this.#stopIfStuck();
  }

  /** Then its end is no crash, however it comes. */
  get wasToldToStop(): boolean {
    return this.#stopping !== undefined;
  }

  /** Waits until the child handles signals, since before that it would lose or die of them. */
  signal(signal: NodeJS.Signals): void {
    void this.#listening.promise.then(() => this.#process.kill(signal));
  }

  tell(message: ClusterMessage): void {
    // With a callback, a closed channel is no error.
    this.#process.send({ yardmaster: message }, () => {});
  }

  /** Resolves once it has ended. It is signalled only the first time. */
  stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    this.#stopping ??= this.#stop(signal);
    return this.#stopping;
  }

  async #stopIfStuck(): Promise<void> {
    if (await within(LONGEST_START, this.ready)) return;
    this.log.error(`Stopping a process that has not started in ${formatDuration(LONGEST_START)}`);
    await this.stop();
  }

  async #stop(signal: NodeJS.Signals): Promise<void> {
    this.signal(signal);
    // In two steps, as one that is still starting has yet to say what its timeout is.
    if (await within(MARGIN, this.ended)) return;
    const timeout = this.status?.settings.shutdownTimeout ?? 0;
    if (await within(timeout, this.ended)) return;

    this.log.error(`Killing a process that has not stopped in ${formatDuration(timeout + MARGIN)}`);
    try {
      // The whole group, which has the programs that its jobs are waiting for.
      process.kill(-(this.#process.pid as number), 'SIGKILL');
    } catch {
      // It has ended just now.
    }
    await this.ended;
  }
}
