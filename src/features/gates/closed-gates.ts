import { MINUTE } from '../../support/duration.js';
import type { Gate } from './gate.js';

/** The gates that this server's jobs have lately paused. Jobs that it claimed ahead may still hold their permits. */
export class ClosedGates {
  readonly #timers = new Map<string, NodeJS.Timeout>();

  add(name: string, ms: number): void {
    clearTimeout(this.#timers.get(name));
    this.#timers.set(name, setTimeout(() => this.#timers.delete(name), Math.min(ms, MINUTE)).unref());
  }

  includesAny(gates: readonly Gate[]): boolean {
    return this.#timers.size > 0 && gates.some(({ name }) => this.#timers.has(name));
  }
}
