import type { Fetch } from '../../server/fetch.js';
import type { Errand, Settlement } from '../../server/settlement.js';
import type { RedisClock } from '../../store/clock.js';
import { DAY } from '../../support/duration.js';

/** As in marks.lua. */
const LIFETIME = 180 * DAY;

/** With no `since`, there is nothing new. */
interface Answer {
  /** The score up to which the copy is now complete. */
  since?: string;
  /** Names and scores, in turn. */
  marks?: string[];
  /** These are the first of all marks. */
  afresh?: boolean;
  hasMore?: boolean;
}

/**
 * One capsule's copy of the marks. Every turn that can claim a job also brings it up to date, so a mark binds
 * each job that is claimed after it was made.
 */
export class MarkBook {
  /** When each lapses. */
  #marks = new Map<string, number>();
  /** Another map only while the copy is being made afresh, so that the old one serves until then. */
  #learning = this.#marks;
  #since = '0';

  constructor(
    private readonly fetch: Fetch,
    private readonly clock: RedisClock,
    private readonly onNewMarks: () => void,
  ) {}

  get isEmpty(): boolean {
    return this.#marks.size === 0;
  }

  has(name: string): boolean {
    const lapsesAt = this.#marks.get(name);
    return lapsesAt !== undefined && lapsesAt > this.clock.now();
  }

  /** `settlement` drops the job, so its mark can go in the same turn. */
  met(jid: string, settlement: Settlement): void {
    if (this.#marks.has(jid)) this.updateIn(settlement).met.push(jid);
  }

  updateSoon(): void {
    this.updateIn(this.fetch.nextSettlement());
  }

  updateIn(settlement: Settlement): Errand & { met: string[] } {
    return settlement.errand('marks', () => {
      const met: string[] = [];
      const request = () => ({ met, since: this.#since, known: this.#learning.size });
      const skipIf: Errand['skipIf'] = () =>
        met.length > 0 ? undefined : ['GET', 'cancelled:latest', this.#since === '0' ? '' : this.#since];
      return { met, request, skipIf, answered: (answer: Answer) => this.#learn(answer, met) };
    });
  }

  #learn({ since, marks = [], afresh, hasMore }: Answer, met: readonly string[]): void {
    for (const jid of met) for (const copy of [this.#marks, this.#learning]) copy.delete(jid);
    if (since !== undefined) this.#since = since;
    if (afresh) this.#learning = new Map();
    for (let at = 0; at < marks.length; at += 2)
      this.#learning.set(marks[at] as string, Number(marks[at + 1]) / 1000 + LIFETIME);
    if (hasMore) this.updateSoon();
    else this.#marks = this.#learning;
    if (since !== undefined) this.onNewMarks();
  }
}
