import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration, MINUTE, SECOND } from '../../support/duration.js';
import { Backoff } from './backoff.js';
import type { Child } from './child.js';
import type { Command } from './child-command.js';
import type { Status } from './messages.js';
import { isRedisUp } from './recovery.js';

/** After its first start, a child is given up when it fails this many in a row with Redis at hand. */
const MOST_FAILED_STARTS = 3;

/** What a keeper needs of its cluster. */
export interface Cluster {
  /** False once it is quiet or stopping. */
  readonly isActive: boolean;
  /** In bytes. */
  readonly maxMemory: number;
  spawn(command: Command): Child;
  /** Runs `work` after the replacements that were asked for before it. */
  inTurn(work: () => Promise<unknown>): Promise<void>;
  giveUp(reason: string): void;
}

/** Keeps one group of queues served by one child. */
export class Keeper {
  #child: Child;
  /** The latest from any child. There is none until one has started. */
  #status: Status | undefined;
  #failedStarts = 0;
  #isOverMemory = false;
  readonly #restarts = new Backoff(10 * SECOND);
  readonly #memoryReplacements = new Backoff(MINUTE);

  constructor(
    private readonly cluster: Cluster,
    private command: Command,
  ) {
    this.#child = this.#adopt(cluster.spawn(command));
  }

  get child(): Child {
    return this.#child;
  }

  /** Stops the child only once its successor is serving. Resolves to whether that happened. */
  async replace(command = this.command): Promise<boolean> {
    if (!this.cluster.isActive) return false;
    const successor = this.cluster.spawn(command);
    if (!(await successor.ready)) {
      const fate = await successor.ended;
      if (this.cluster.isActive)
        successor.log.error(`A new process ${fate} as it started, so the old ones stay`);
      return false;
    }
    const predecessor = this.#child;
    this.command = command;
    this.#child = this.#adopt(successor);
    await predecessor.stop();
    return true;
  }

  #adopt(child: Child): Child {
    this.#status = child.status ?? this.#status;
    child.onStatus = (status) => {
      this.#status = status;
      if (status.memory > this.cluster.maxMemory) void this.#replaceForMemory(child, status.memory);
    };
    void child.ended.then((fate) => this.#restart(child, fate));
    return child;
  }

  /** False once the child has been replaced, or need not be. */
  #dependsOn(child: Child): boolean {
    return child === this.#child && this.cluster.isActive;
  }

  async #restart(child: Child, fate: string): Promise<void> {
    if (!this.#dependsOn(child)) return;
    if (child.status) this.#failedStarts = 0;
    else if ((await this.#cannotStart()) && this.#dependsOn(child))
      return this.cluster.giveUp(`A process ${fate} before it could serve, so the cluster has stopped.`);

    const delay = this.#restarts.next();
    child.log.warn(`A process ${fate}. Starting another${delay > 0 ? ` in ${formatDuration(delay)}` : ''}.`);
    await sleep(delay);
    if (this.#dependsOn(child)) this.#child = this.#adopt(this.cluster.spawn(this.command));
  }

  /** After a failed start. One that an outage explains does not count. */
  async #cannotStart(): Promise<boolean> {
    if (!this.#status) return true;
    return (await isRedisUp(this.#status)) && ++this.#failedStarts >= MOST_FAILED_STARTS;
  }

  /** Backs off, as the limit may be less than the app needs to start with. */
  async #replaceForMemory(child: Child, memory: number): Promise<void> {
    if (this.#isOverMemory || !this.#dependsOn(child)) return;
    this.#isOverMemory = true;
    child.log.warn(
      `Replacing a process that uses ${Math.ceil(memory / 2 ** 20)} MB, which is over --max-memory`,
    );
    await sleep(this.#memoryReplacements.next());
    await this.cluster.inTurn(async () => this.#dependsOn(child) && this.replace());
    this.#isOverMemory = false;
  }
}
