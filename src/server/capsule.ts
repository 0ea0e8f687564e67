import type { CapsuleConfig } from '../config/config.js';
import type { ServerMiddleware } from '../job/job.js';
import type { ServerContext } from './context.js';
import { type Consumer, Fetch } from './fetch.js';
import { Intake, type Screen } from './intake.js';
import { Manager } from './manager.js';
import type { CapsuleParts } from './processor.js';
import { type CapsuleSetup, InlineRunner, type Runner } from './runner.js';
import { type ServedQueues, servedQueues } from './served-queues.js';
import { drawBlueprint } from './threads/blueprint.js';
import { ThreadRunner } from './threads/thread-runner.js';

/** Some queues, and a pool of processors that serves only them. */
export class Capsule implements Consumer, CapsuleParts, CapsuleSetup {
  readonly name: string;
  readonly concurrency: number;
  readonly fetch: Fetch;
  readonly intake: Intake;
  readonly manager: Manager;
  #served: { queues: ServedQueues; revision: number } | undefined;

  constructor(
    readonly context: ServerContext,
    private readonly config: CapsuleConfig,
    screens: readonly Screen[],
    private readonly suspects: { readonly isPausing: boolean },
    readonly onLeaseLost: (identity: string) => void,
  ) {
    this.name = config.name;
    this.concurrency = config.concurrency;
    this.fetch = new Fetch(context, this);
    this.intake = new Intake(context, this.fetch, screens, () => this.onJobs());
    this.manager = new Manager(this, config.concurrency);
  }

  /** Follows the workers, which can be defined after the server has started. */
  get queues(): ServedQueues {
    const { revision } = this.context.registry;
    if (this.#served?.revision !== revision)
      this.#served = { queues: servedQueues(this.context, this.config), revision };
    return this.#served.queues;
  }

  /** The app's, and inside it the capsule's own. */
  get middleware(): readonly ServerMiddleware[] {
    const own = this.config.middleware;
    return own.length === 0 ? this.context.middleware : [...this.context.middleware, ...own];
  }

  get freeProcessors(): number {
    return this.manager.freeProcessors;
  }

  get isPaused(): boolean {
    return this.suspects.isPausing || this.context.overruns.isFull;
  }

  /** Threads load the app before the server starts, so that one that cannot refuses the start. */
  async prepare(): Promise<void> {
    if (this.config.threads) await this.manager.warmUp();
  }

  newRunner(): Runner {
    if (!this.config.threads) return new InlineRunner(this);
    return new ThreadRunner(this.context, drawBlueprint(this, this.config, this.queues.names));
  }

  onJobs(): void {
    this.manager.dispatch();
  }

  quiet(): void {
    this.fetch.quiet();
    this.intake.evict();
  }

  /** Lets go of every job, running or not, without telling Redis. */
  close(): void {
    this.fetch.close();
    this.intake.evict();
  }
}
