import { type Deferred, deferred } from '../support/deferred.js';
import { MINUTE } from '../support/duration.js';
import { Processor, type Workshop } from './processor.js';

/** Puts a capsule's processors to work, and replaces one that fails. */
export class Manager {
  readonly busy = new Set<Processor>();
  readonly #resting: Processor[] = [];
  #idle: Deferred<void> | undefined;

  constructor(
    private readonly workshop: Workshop,
    private readonly concurrency: number,
  ) {}

  get freeProcessors(): number {
    return this.concurrency - this.busy.size;
  }

  dispatch(): void {
    while (this.freeProcessors > 0) {
      const task = this.workshop.intake.next(performance.now());
      if (!task) return;
      const processor = this.#resting.pop() ?? new Processor(this.workshop);
      this.busy.add(processor);
      processor.run(task).then(
        () => this.#rest(processor),
        (error) => this.#replace(processor, error),
      );
    }
  }

  /** Resolves when no job is running. */
  async idle(): Promise<void> {
    if (this.busy.size === 0) return;
    this.#idle ??= deferred();
    await this.#idle.promise;
  }

  /** Disowns the running jobs, and tells them to stop. An async function cannot be made to. */
  abandon(reason: Error): void {
    for (const { task } of this.busy) {
      if (!task) continue;
      task.isAbandoned = true;
      task.job.abort(reason);
    }
  }

  #rest(processor: Processor): void {
    this.#resting.push(processor);
    this.#vacate(processor);
  }

  /** A job's errors never get this far, so the fault is ours, and the job is not charged an attempt. */
  #replace(processor: Processor, error: unknown): void {
    const { context, fetch } = this.workshop;
    const { task } = processor;
    context.events.trouble(error);
    if (task && !task.isAbandoned) fetch.settle(task.ticket, { to: 'retry', delay: MINUTE });
    task?.onEnd?.();
    this.#vacate(processor);
  }

  #vacate(processor: Processor): void {
    this.busy.delete(processor);
    this.dispatch();
    this.workshop.fetch.checkSoon();
    if (this.busy.size > 0) return;
    this.#idle?.resolve();
    this.#idle = undefined;
  }
}
