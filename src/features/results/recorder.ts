import type { Job } from '../../job/job.js';
import type { ExtensionFactory } from '../../server/extension.js';
import type { Intake } from '../../server/intake.js';
import type { MemoryBudget } from '../../server/memory-budget.js';
import type { Errand, Settlement } from '../../server/settlement.js';
import { type Outcome, type Task, wrapRun } from '../../server/task.js';
import { Coalescer } from '../../support/coalescer.js';
import { YardmasterError } from '../../support/errors.js';
import { isRecord } from '../../support/options.js';
import { describeError } from './status.js';

/** What one turn tells of one job. Values are JSON text, as Lua would change JSON that it wrote again. */
interface News {
  readonly jid: string;
  readonly keep: number;
  /** What was said of earlier attempts is out of date. */
  attempt?: number;
  /** It has started, from this claim. */
  claim?: string;
  progress?: string;
  result?: string;
  /** A result that Redis has no room for, and only passes on to those who are waiting. */
  unstored?: string;
  error?: string;
  droppedAs?: string;
}

const NO_ROOM = describeError(
  new YardmasterError(
    'INVALID_RESULT',
    'The job succeeded, but Redis was full, so its result was not stored.',
  ),
);

/** Keeps the records of the jobs that have one, through the turns that settle them. */
export const resultRecorder: ExtensionFactory = () => {
  const running = new WeakMap<Job, Recorder>();
  return {
    screen: {
      concerns: ({ features }) => Boolean(features.keepResult),
      detains(task, intake) {
        const keep = keepOf(task);
        if (keep) running.set(task.job, new Recorder(task, intake, keep));
        return false;
      },
    },
    members: { progress: (job, json) => running.get(job)?.progress(json) },
  };
};

/** The job's own tie comes before its worker's option. */
function keepOf({ ticket, stored, worker }: Task): number | undefined {
  const keep = (ticket.tied && stored.tie('result')) ?? worker.features.keepResult;
  return typeof keep === 'number' && Number.isSafeInteger(keep) && keep > 0 ? keep : undefined;
}

/** Follows one claimed job. */
class Recorder {
  #progress: Coalescer | undefined;
  #isOver = false;

  constructor(
    private readonly task: Task,
    private readonly intake: Intake,
    private readonly keep: number,
  ) {
    task.report = (outcome, settlement) => this.#report(outcome, settlement);
    wrapRun(task, (run) => {
      const settlement = this.#settlement;
      this.#tieIfUntied(settlement);
      Object.assign(this.#newsIn(settlement), { attempt: task.job.attempt, claim: task.ticket.claim.name });
      return run();
    });
  }

  get #settlement(): Settlement {
    return this.intake.fetch.settlementFor(this.task.ticket);
  }

  get #budget(): MemoryBudget {
    return this.intake.context.memoryBudget;
  }

  progress(json: string): void {
    this.#progress ??= new Coalescer((latest) => {
      if (!this.#isOver && this.#budget.admits(latest)) this.#newsIn(this.#settlement).progress = latest;
    });
    this.#progress.push(json);
  }

  /**
   * A job from a client that does not know the worker's options has no tie. It gets one only as it starts: until
   * then it may be set aside as it is, and would leave its record behind if it were deleted.
   */
  #tieIfUntied(settlement: Settlement): void {
    const { stored, ticket } = this.task;
    const ties = isRecord(stored.fields.ties) ? stored.fields.ties : {};
    if (ties.result === this.keep) return;
    ticket.tied = [stored.fields.jid.toWellFormed(), JSON.stringify({ ...ties, result: this.keep })];
    settlement.amend(ticket, { ties: ticket.tied[1] });
  }

  #report({ returned, error, droppedAs }: Outcome, settlement: Settlement): void {
    this.#progress?.flush();
    this.#isOver = true;
    const failure = returned?.problem ? this.#unkept(returned.problem) : error;
    const news = { result: returned?.json, error: failure && describeError(failure), droppedAs };
    if (news.error) this.#budget.spend(news.error.length);
    if (news.result && !this.#budget.admits(news.result)) {
      Object.assign(news, { result: undefined, unstored: news.result, error: NO_ROOM });
      this.task.job.log.warn('Redis is full, so the result goes only to those who are waiting for it');
    }
    // Redis may have lost the start, and still have the error of the attempt before.
    const { attempt } = this.task.job;
    Object.assign(this.#newsIn(settlement), news, attempt > 1 && !droppedAs && { attempt });
  }

  #unkept(problem: string): Error {
    const error = new YardmasterError(
      'INVALID_RESULT',
      `The job succeeded, but its result is lost. ${problem}`,
    );
    this.task.job.log.error(error.message);
    return error;
  }

  #newsIn(settlement: Settlement): News {
    const { byTask } = settlement.errand('result', () => new NewsErrand());
    const news = byTask.get(this.task) ?? { jid: this.task.job.jid.toWellFormed(), keep: this.keep };
    byTask.set(this.task, news);
    return news;
  }
}

class NewsErrand implements Errand {
  readonly byTask = new Map<Task, News>();

  request(): News[] {
    return [...this.byTask.values()];
  }
}
