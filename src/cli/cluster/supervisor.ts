import { deferred } from '../../support/deferred.js';
import { HOUR, SECOND } from '../../support/duration.js';
import { YardmasterError } from '../../support/errors.js';
import type { Log } from '../../support/log.js';
import { within } from '../../support/sleeper.js';
import { toError } from '../../support/thrown.js';
import { Child } from './child.js';
import type { Command } from './child-command.js';
import { type Cluster, Keeper } from './keeper.js';
import { recoverJobs } from './recovery.js';

/** How long a stopping cluster waits for Redis to take back the jobs of children that it had to kill. */
const LONGEST_RECOVERY = SECOND;

/** The cluster's own process: it starts the children, passes signals on, and clears up after each. */
export class Supervisor implements Cluster {
  isActive = true;
  onSpawn: ((child: Child) => void) | undefined;
  #keepers: Keeper[] = [];
  /** Every living child, those on their way in or out too. */
  readonly #children = new Set<Child>();
  readonly #recoveries = new Set<Promise<unknown>>();
  readonly #stopped = deferred();
  #replacements = Promise.resolve();
  #isReloadWaiting = false;
  #isStopping = false;

  /** `commands` resolves to each group's, for the code that is on disk when it is called. */
  constructor(
    private readonly commands: () => Promise<Command[]>,
    readonly maxMemory: number,
    private readonly log: Log,
  ) {}

  /** For each group, the child that serves it, or last did. */
  get serving(): Child[] {
    return this.#keepers.map(({ child }) => child);
  }

  /** Resolves once a signal has stopped the cluster, and rejects if it gave up. */
  async run(): Promise<void> {
    for (const signal of ['SIGTERM', 'SIGINT'] as const) process.on(signal, () => this.#stop(signal));
    process.on('SIGTSTP', () => this.#quiet());
    process.on('SIGTTIN', () => this.#forward('SIGTTIN'));
    process.on('SIGHUP', () => this.#reloadSoon());
    // A quiet cluster waits for TERM even if its last child has died.
    setInterval(() => {}, HOUR);

    void this.inTurn(() => this.#start().catch(this.#stopped.reject));
    await this.#stopped.promise;
  }

  spawn(command: Command): Child {
    const child = new Child(command, this.log);
    this.#children.add(child);
    this.onSpawn?.(child);
    void child.ready.then((isReady) => isReady && child.log.info('A process is serving'));
    void child.ended.then(() => {
      this.#children.delete(child);
      const recovery = this.#recover(child).finally(() => this.#recoveries.delete(recovery));
      this.#recoveries.add(recovery);
    });
    return child;
  }

  inTurn(work: () => Promise<unknown>): Promise<void> {
    this.#replacements = this.#replacements.then(work).then(
      () => {},
      (error) =>
        this.log.error('Could not replace the processes, so the old ones stay', { error: toError(error) }),
    );
    return this.#replacements;
  }

  giveUp(reason: string): void {
    void this.#stop('SIGTERM', new YardmasterError('INVALID_APP', `${reason} Its own output says why.`));
  }

  async #start(): Promise<void> {
    const commands = await this.commands();
    if (this.isActive) this.#keepers = commands.map((command) => new Keeper(this, command));
  }

  /** HUPs that come during one reload share the next. */
  #reloadSoon(): void {
    if (this.#isReloadWaiting) return;
    this.#isReloadWaiting = true;
    void this.inTurn(() => this.#reload());
  }

  async #reload(): Promise<void> {
    this.#isReloadWaiting = false;
    if (!this.isActive) return this.log.warn('Ignoring HUP, as the cluster takes no more jobs');
    this.log.info('Replacing the processes, one at a time');
    const commands = await this.commands();
    for (const [index, keeper] of this.#keepers.entries())
      if (!(await keeper.replace(commands[index]))) return;
    this.log.info('Replaced every process');
  }

  async #recover({ status, wasToldToStop, log }: Child): Promise<void> {
    if (status) await recoverJobs(status, wasToldToStop ? 'leaving' : 'died', log);
  }

  #forward(signal: NodeJS.Signals): void {
    for (const child of this.#children) child.signal(signal);
  }

  #quiet(): void {
    this.isActive = false;
    this.#forward('SIGTSTP');
  }

  async #stop(signal: NodeJS.Signals, failure?: Error): Promise<void> {
    if (this.#isStopping) return;
    this.#isStopping = true;
    this.isActive = false;
    await Promise.all(Array.from(this.#children, (child) => child.stop(signal)));
    await within(LONGEST_RECOVERY, Promise.all(this.#recoveries));
    if (failure) this.#stopped.reject(failure);
    else this.#stopped.resolve();
  }
}
