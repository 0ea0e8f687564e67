import { type Deferred, deferred } from '../support/deferred.js';
import { MINUTE } from '../support/duration.js';
import { type CapsuleParts, Processor } from './processor.js';
import { endRun, type Task } from './task.js';

/** Puts a capsule's processors to work, and picks up after one that fails. */
export class Manager {
  readonly busy = new Set<Processor>();
  readonly #resting: Processor[] = [];
  #idle: Deferred<void> | undefined;

  constructor(
    private readonly capsule: CapsuleParts,
    private readonly concurrency: number,
  ) {}

  get freeProcessors(): number {
    return this.concurrency - this.busy.size;
  }

  get tasks(): Task[] {
    return [...this.busy].flatMap(({ task }) => task ?? []);
  }

  /** Readies every processor now. Otherwise each is made when it is first needed. */
  async warmUp(): Promise<void> {
    while (this.#resting.length < this.concurrency) this.#resting.push(this.#newProcessor());
    await Promise.all(this.#resting.map(({ runner }) => runner.start?.()));
  }

  async stop(): Promise<void> {
    await Promise.all([...this.busy, ...this.#resting].map(({ runner }) => runner.stop?.()));
  }

  dispatch(): void {
    while (this.freeProcessors > 0) {
      const task = this.capsule.intake.next(performance.now());
      if (!task) return;
      const processor = this.#resting.pop() ?? this.#newProcessor();
      this.busy.add(processor);
      processor.run(task).then(
        (isFree) => isFree && this.#rest(processor),
        (error) => this.#rescue(processor, error),
      );
    }
  }

  /** Resolves when no job is running. */
  async idle(): Promise<void> {
    if (this.busy.size === 0) return;
    this.#idle ??= deferred();
    await this.#idle.promise;
  }

  /** Disowns the jobs whose code is running, and tells them to stop. */
  abandon(reason: Error): void {
    for (const processor of this.busy) {
      const task = processor.performing;
      if (!task || (task.failure && !processor.isInHooks)) continue;
      task.isAbandoned = true;
      processor.interrupt(task, reason);
    }
  }

  #newProcessor(): Processor {
    return new Processor(this.capsule, this.capsule.newRunner(), (processor, error) =>
      error ? this.#rescue(processor, error) : this.#rest(processor),
    );
  }

  /** A job's errors never get this far, so the fault is ours, and the job is not charged an attempt. */
  #rescue(processor: Processor, error: unknown): void {
    const { context, fetch } = this.capsule;
    const { task } = processor;
    context.events.trouble(error);
    if (task && !task.isAbandoned && !task.ticket.isSettled)
      fetch.settle(task.ticket, { to: 'retry', delay: MINUTE });
    if (task) endRun(task);
    processor.task = undefined;
    this.#rest(processor);
  }

  #rest(processor: Processor): void {
    this.#resting.push(processor);
    this.busy.delete(processor);
    this.dispatch();
    this.capsule.fetch.checkSoon();
    if (this.busy.size > 0) return;
    this.#idle?.resolve();
    this.#idle = undefined;
  }
}
