import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration, MINUTE, SECOND } from '../../support/duration.js';
import { isRedisUp } from './aftermath.js';
import { Backoff } from './backoff.js';
import type { Child } from './child.js';
import type { Status } from './messages.js';

/** After its first start, a child is given up when it fails this many in a row with Redis at hand. */
const MOST_FAILED_STARTS = 3;

/** What a post needs of its cluster. */
export interface Headquarters {
  /** False once it is quiet or stopping. */
  readonly isHiring: boolean;
  /** In bytes. */
  readonly maxMemory: number;
  hire(command: readonly string[]): Child;
  /** Runs `work` after the replacements that were asked for before it. */
  inTurn(work: () => Promise<unknown>): Promise<void>;
  giveUp(reason: string): void;
}

/** Keeps one group of queues served by one child. */
export class Post {
  #holder: Child;
  /** The latest from any holder. There is none until one has started. */
  #status: Status | undefined;
  #failedStarts = 0;
  #isRelieving = false;
  readonly #restarts = new Backoff(10 * SECOND);
  readonly #reliefs = new Backoff(MINUTE);

  constructor(
    private readonly cluster: Headquarters,
    private command: readonly string[],
  ) {
    this.#holder = this.#appoint(cluster.hire(command));
  }

  get holder(): Child {
    return this.#holder;
  }

  /** Stops the holder only once its successor is serving. Resolves to whether that happened. */
  async replace(command = this.command): Promise<boolean> {
    if (!this.cluster.isHiring) return false;
    const successor = this.cluster.hire(command);
    if (!(await successor.ready)) {
      const fate = await successor.ended;
      if (this.cluster.isHiring)
        successor.log.error(`A new process ${fate} as it started, so the old ones stay`);
      return false;
    }
    const predecessor = this.#holder;
    this.command = command;
    this.#holder = this.#appoint(successor);
    await predecessor.stop();
    return true;
  }

  #appoint(child: Child): Child {
    this.#status = child.status ?? this.#status;
    child.onStatus = (status) => {
      this.#status = status;
      if (status.memory > this.cluster.maxMemory) void this.#relieve(child, status.memory);
    };
    void child.ended.then((fate) => this.#restart(child, fate));
    return child;
  }

  /** False once the child has been replaced, or need not be. */
  #dependsOn(child: Child): boolean {
    return child === this.#holder && this.cluster.isHiring;
  }

  async #restart(child: Child, fate: string): Promise<void> {
    if (!this.#dependsOn(child)) return;
    if (child.status) this.#failedStarts = 0;
    else if ((await this.#cannotStart()) && this.#dependsOn(child))
      return this.cluster.giveUp(`A process ${fate} before it could serve, so the cluster has stopped.`);

    const delay = this.#restarts.next();
    child.log.warn(`A process ${fate}. Starting another${delay > 0 ? ` in ${formatDuration(delay)}` : ''}.`);
    await sleep(delay);
    if (this.#dependsOn(child)) this.#holder = this.#appoint(this.cluster.hire(this.command));
  }

  /** After a failed start. One that an outage explains does not count. */
  async #cannotStart(): Promise<boolean> {
    if (!this.#status) return true;
    return (await isRedisUp(this.#status)) && ++this.#failedStarts >= MOST_FAILED_STARTS;
  }

  /** Backs off, as the limit may be less than the app needs to start with. */
  async #relieve(child: Child, memory: number): Promise<void> {
    if (this.#isRelieving || !this.#dependsOn(child)) return;
    this.#isRelieving = true;
    child.log.warn(
      `Replacing a process that uses ${Math.ceil(memory / 2 ** 20)} MB, which is over --max-memory`,
    );
    await sleep(this.#reliefs.next());
    await this.cluster.inTurn(async () => this.#dependsOn(child) && this.replace());
    this.#isRelieving = false;
  }
}
