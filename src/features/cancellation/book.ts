import type { Fetch } from '../../server/fetch.js';
import type { Errand, Settlement } from '../../server/settlement.js';

/** With no `since`, there is nothing new. */
interface Answer {
  /** The score up to which the copy is now complete. */
  since?: string;
  marks?: string[];
  /** These are the first of all marks. */
  afresh?: boolean;
  hasMore?: boolean;
}

interface MarksErrand extends Errand {
  readonly met: string[];
  readonly asked: string[];
  readonly askers: (() => void)[];
}

/**
 * One capsule's copy of the marks. Every turn that can claim a job also brings it up to date, so a mark binds
 * each job that is claimed after it was made. Very many marks take many turns, and meanwhile Redis is asked about each job.
 */
export class MarkBook {
  /** Whether marks are still to come. */
  isBehind = false;
  #marks = new Set<string>();
  /** Another set only while the copy is being made afresh, so that the old one serves until then. */
  #learning = this.#marks;
  /** Undefined until Redis has been asked. */
  #since: string | undefined;

  constructor(
    private readonly fetch: Fetch,
    private readonly onNewMarks: () => void,
  ) {}

  get isEmpty(): boolean {
    return this.#marks.size + this.#learning.size === 0;
  }

  has(name: string): boolean {
    return this.#marks.has(name) || this.#learning.has(name);
  }

  /** `settlement` drops the job, so its mark can go in the same turn. */
  met(jid: string, settlement: Settlement): void {
    if (this.has(jid)) this.updateIn(settlement).met.push(jid);
  }

  /** Calls back once the copy has those of `names` that are marked. */
  ask(names: readonly string[], settlement: Settlement, onAnswer: () => void): void {
    const { asked, askers } = this.updateIn(settlement);
    // Redis's JSON parser refuses half a surrogate pair, which another client's jid may have.
    asked.push(...names.map((name) => name.toWellFormed()));
    askers.push(onAnswer);
  }

  updateSoon(): void {
    this.updateIn(this.fetch.nextSettlement());
  }

  updateIn(settlement: Settlement): MarksErrand {
    return settlement.errand('marks', () => {
      const [met, asked, askers]: [string[], string[], (() => void)[]] = [[], [], []];
      const request = () => ({ met, asked, since: this.#since, known: this.#learning.size });
      const skipIf: Errand['skipIf'] = () =>
        met.length + asked.length > 0 || !this.#since
          ? undefined
          : ['GET', 'cancelled:latest', this.#since === '0' ? '' : this.#since];
      const answered = (answer: Answer) => {
        this.#learn(answer, met);
        for (const onAnswer of askers) onAnswer();
      };
      return { met, asked, askers, request, skipIf, answered };
    });
  }

  #learn({ since, marks = [], afresh, hasMore }: Answer, met: readonly string[]): void {
    for (const jid of met) for (const copy of [this.#marks, this.#learning]) copy.delete(jid);
    if (since !== undefined) this.#since = since;
    if (afresh) this.#learning = new Set();
    for (const name of marks) this.#learning.add(name);
    this.isBehind = !!hasMore;
    if (hasMore) this.updateSoon();
    else this.#marks = this.#learning;
    if (since !== undefined) this.onNewMarks();
  }
}
