// Gates are the one mechanism behind concurrency limits, rate limits, holds and throttles. This screen works out
// a claimed job's gates, whoever enqueued it, and the capsule's gatekeeper asks for their permits in the next
// turn's errand. The job either gets a pass, which returns them however it ends, or moves to a line in Redis.
// There nothing polls it: when its gate opens, a turn claims it again, with its permits (siding.lua).
import { TO_HEAD } from '../../server/claim.js';
import type { Intake, Screen } from '../../server/intake.js';
import type { Settlement } from '../../server/settlement.js';
import type { Task } from '../../server/task.js';
import { ClosedGates } from './closed-gates.js';
import { declaredGates, type Gate, hasLimits, isRuleGate } from './gate.js';
import { Gatekeeper } from './gatekeeper.js';
import type { Pass } from './pass.js';

/** The gates that operators have put in a job's way. */
export interface Restrictions {
  /** One that holds the job, unless `pass` shows that it has let the job go. */
  holdOn(task: Task, pass: Pass | undefined): Gate | undefined;
  throttlesOn(task: Task): readonly Gate[];
}

/** Lets a job by only with the permits of its gates. One that comes from a line has them already. */
export class GateScreen implements Screen {
  /** The lines, each with one gate, whose jobs this server leaves to others. */
  readonly skippedLines = new Set<string>();
  readonly #keepers = new Map<Intake, Gatekeeper>();
  readonly #closed = new ClosedGates();

  /** `featureGate` names one more gate that a job has to pass, if it has one. */
  constructor(
    private readonly restrictions: Restrictions,
    private readonly featureGate: (task: Task) => Gate | undefined,
  ) {}

  detains(task: Task, intake: Intake): boolean {
    const pass = task.ticket.escort as Pass | undefined;
    let gates: readonly Gate[];
    try {
      gates = this.#gatesOf(task, pass);
    } catch (thrown) {
      intake.fail(task, thrown);
      return true;
    }
    if (gates.length === 0) return false;
    if (pass?.covers(gates)) return this.recalls(task, intake);

    pass?.exchange(gates);
    intake.ask(task);
    this.#keeperOf(intake).ask(task, gates, pass?.place ?? placeOf(task));
    return true;
  }

  /** A job whose key was paused after it got its permits goes back to its place in line. */
  recalls({ ticket }: Task, intake: Intake): boolean {
    if (!ticket.escort || !this.#closed.includesAny((ticket.escort as Pass).permits)) return false;
    intake.fetch.settle(ticket, TO_HEAD);
    return true;
  }

  /** Moves a job to the line at `gate`, even if that is open. */
  setAside(task: Task, gate: Gate, intake: Intake): void {
    const pass = task.ticket.escort as Pass | undefined;
    pass?.exchange([gate]);
    this.#keeperOf(intake).setAside(task.ticket, gate, pass?.place ?? placeOf(task));
  }

  linesUp(task: Task): boolean {
    const { restrictions } = this;
    if (task.ticket.escort) return false;
    return (
      hasLimits(task.worker) ||
      !!this.featureGate(task) ||
      !!restrictions.holdOn(task, undefined) ||
      restrictions.throttlesOn(task).length > 0
    );
  }

  beforeLook(settlement: Settlement, intake: Intake): void {
    this.#keeperOf(intake).beforeLook(settlement);
  }

  /** A hold comes alone, so that all its jobs share a line, and leave it in order. */
  #gatesOf(task: Task, pass: Pass | undefined): readonly Gate[] {
    const hold = this.restrictions.holdOn(task, pass);
    if (hold) return [hold];
    const throttles = this.restrictions.throttlesOn(task);
    const gates = hasLimits(task.worker)
      ? [...throttles, ...declaredGates(task.worker, task.job.args)]
      : throttles;
    const featureGate = this.featureGate(task);
    return featureGate ? [...gates, featureGate] : gates;
  }

  #keeperOf(intake: Intake): Gatekeeper {
    let keeper = this.#keepers.get(intake);
    if (!keeper) {
      keeper = new Gatekeeper(intake, this.skippedLines, this.#closed, (task) => this.#goOn(task, intake));
      this.#keepers.set(intake, keeper);
    }
    return keeper;
  }

  /** A pass with none of the worker's own permits may be a hold's, which had ended. Then other gates may follow. */
  #goOn(task: Task, intake: Intake): void {
    const isFromRules = (task.ticket.escort as Pass).permits.every(isRuleGate);
    if (!(isFromRules && this.detains(task, intake))) intake.admit(task, this);
  }
}

/**
 * Nineteen digits that sort jobs in the order in which they left their queue, whichever process took them.
 * One that a crash returned to the head of its queue goes to the head of its line too.
 */
function placeOf({ ticket: { claim, index }, stored }: Task): string {
  const place = `${claim.time}${String(index).padStart(3, '0')}`;
  return stored.fields.crashes ? `0${place.slice(1)}` : place;
}
