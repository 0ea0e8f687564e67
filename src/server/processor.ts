import type { ServerContext } from './context.js';
import type { Fetch } from './fetch.js';
import type { Intake } from './intake.js';
import { conclude } from './outcome.js';
import type { Verdict } from './retry.js';
import type { Runner } from './runner.js';
import type { Task } from './task.js';

/** What the processors of one capsule share. */
export interface Workshop {
  readonly context: ServerContext;
  readonly fetch: Fetch;
  readonly intake: Intake;
  newRunner(): Runner;
}

/** One slot of a capsule's concurrency. It runs one job after another for as long as there are any. */
export class Processor {
  task: Task | undefined;
  startedAt = 0;

  constructor(
    private readonly workshop: Workshop,
    readonly runner: Runner,
  ) {}

  async run(first: Task): Promise<void> {
    const { fetch, intake } = this.workshop;
    let now = performance.now();
    for (this.task = first; this.task; this.task = intake.next(now)) {
      const { task } = this;
      this.startedAt = now;
      let verdict: Verdict | undefined;
      try {
        await this.runner.perform(task);
      } catch (thrown) {
        if (!task.isAbandoned) verdict = await this.runner.judge(task, thrown);
      }
      now = performance.now();
      fetch.pace.finished(now - this.startedAt);
      if (!task.isAbandoned) conclude(this.workshop, task, verdict, this.startedAt, now - this.startedAt);
      task.onEnd?.();
    }
  }
}
