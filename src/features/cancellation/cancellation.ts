// A cancel looks for no job: it leaves a mark in Redis (marks.lua). Each capsule keeps a copy of the marks, which
// its turns bring up to date (book.ts), and drops a marked job whenever it meets it.
import type { Capsule } from '../../server/capsule.js';
import type { Extension, Host } from '../../server/extension.js';
import type { Intake, Screen } from '../../server/intake.js';
import type { Settlement } from '../../server/settlement.js';
import type { Task } from '../../server/task.js';
import { YardmasterError } from '../../support/errors.js';
import { MarkBook } from './book.js';

/** The name under which a job can be cancelled along with others, if it has one. */
type GroupOf = (task: Task) => string | undefined;

/** Drops the jobs that have a mark: as they are claimed, just before they start, or in mid-run. */
export class Cancellation implements Extension, Screen {
  readonly screen = this;
  readonly #books = new Map<Intake, MarkBook>();
  /** Spares each job a look at the books, on a server that has never seen a mark. */
  #hasMarks = false;

  constructor(
    private readonly host: Host,
    private readonly groupOf: GroupOf,
  ) {}

  start(): void {
    const { notices, overruns } = this.host.context;
    for (const capsule of this.host.capsules)
      this.#books.set(capsule.intake, new MarkBook(capsule.fetch, () => this.#onNewMarks(capsule)));
    const update = () => {
      for (const book of this.#books.values()) book.updateSoon();
    };
    notices.on('cancelled', update).on('subscribed', update);
    // By the notice too, since another server may meet the job and remove its mark first.
    notices.on('cancelled', (name) =>
      overruns.release((task) => name === task.job.jid || name === this.groupOf(task)),
    );
  }

  /** In case a notice was missed. A capsule with room learns of marks whenever it looks for jobs. */
  beat(): void {
    for (const { intake, freeProcessors, manager } of this.host.capsules) {
      const isLooking = freeProcessors > 0 && !this.host.isQuiet;
      if (!isLooking && manager.busy.size > 0) this.#books.get(intake)?.updateSoon();
    }
  }

  beforeLook(settlement: Settlement, intake: Intake): void {
    this.#bookOf(intake).updateIn(settlement);
  }

  detains(task: Task, intake: Intake): boolean {
    if (this.recalls(task, intake)) return true;
    if (!this.#hasMarks || !this.#bookOf(intake).isBehind) return false;
    intake.ask(task);
    const names = [task.job.jid, this.groupOf(task) ?? []].flat();
    this.#bookOf(intake).ask(names, intake.fetch.settlementFor(task.ticket), () => {
      const isWanted = intake.answered(task);
      if (this.recalls(task, intake)) return;
      if (isWanted) intake.admit(task, this);
      else intake.giveBack(task);
    });
    return true;
  }

  recalls(task: Task, intake: Intake): boolean {
    if (!this.#isMarked(task, intake)) return false;
    this.#drop(task, intake);
    return true;
  }

  /** A marked job that was given back unscreened could slip behind an audit, and lose its mark. */
  linesUp(task: Task): boolean {
    return (
      this.#hasMarks &&
      [...this.#books].some(([intake, book]) => book.isBehind || this.#isMarked(task, intake))
    );
  }

  #onNewMarks({ manager, intake }: Capsule): void {
    this.#hasMarks = [...this.#books.values()].some((book) => !book.isEmpty);
    intake.context.overruns.release((task) => this.#isMarked(task, intake));
    for (const processor of manager.busy) {
      const task = processor.performing;
      if (task && this.#isMarked(task, intake))
        processor.interrupt(task, new YardmasterError('CANCELLED', 'The job was cancelled.'), () =>
          this.#drop(task, intake),
        );
    }
  }

  #isMarked(task: Task, intake: Intake): boolean {
    if (!this.#hasMarks) return false;
    const book = this.#bookOf(intake);
    const group = this.groupOf(task);
    return book.has(task.job.jid) || (group !== undefined && book.has(group));
  }

  #drop(task: Task, intake: Intake): void {
    this.#bookOf(intake).met(task.job.jid, intake.drop(task, 'cancelled'));
    task.job.log.info('Cancelled');
  }

  #bookOf(intake: Intake): MarkBook {
    return this.#books.get(intake) as MarkBook;
  }
}
