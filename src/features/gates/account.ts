import type { Fetch } from '../../server/fetch.js';
import type { Amends, Ask, GateErrand } from './errand.js';

/** What Redis has told one capsule at the gates under one lease, kept for when Redis loses turns. */
export class Account implements Amends {
  readonly held = new Map<string, number>();
  parked: Ask[] = [];
  #rewinds = 0;

  constructor(readonly ledger: Fetch['ledger']) {}

  /** Nothing, unless Redis has lost turns since it last answered. */
  amends(): Amends | undefined {
    return this.ledger?.rewinds === this.#rewinds ? undefined : this;
  }

  /** Redis has answered an errand that returned these permits. */
  settle(returns: GateErrand['returns']): void {
    for (const [key, [count]] of returns) this.count(key, -count);
    this.parked = [];
    this.#rewinds = this.ledger?.rewinds ?? 0;
  }

  count(key: string, change: number): void {
    const count = (this.held.get(key) ?? 0) + change;
    if (count > 0) this.held.set(key, count);
    else this.held.delete(key);
  }
}
