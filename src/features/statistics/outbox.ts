import { newJid } from '../../job/jid.js';
import type { Cell } from './recorder.js';
import { addTo, at, EXPIRED, PROCESSED, type Tally, toMicroseconds } from './tally.js';

/** Keeps a heartbeat to a few milliseconds of Redis's time. The rest go with the next. */
const MOST_PER_PARCEL = 200;

/** Tallies for Redis to add to its own, by `queue:NAME` and `worker:NAME`. It takes each number once. */
interface Parcel {
  readonly sender: string;
  readonly number: number;
  readonly tallies: [name: string, tally: Tally][];
}

/** Turns what the cells have counted into parcels. A beat may be skipped or repeated, so each waits for a receipt. */
export class Outbox {
  /** Not the server's identity, which changes with its lease. */
  readonly #sender = newJid();
  readonly #collected = new Map<Cell, Float64Array>();
  /** Oldest first. */
  readonly #unsent = new Map<string, Tally>();
  #number = 0;
  #awaited: Parcel | undefined;

  constructor(private readonly cells: readonly Cell[]) {}

  /** The same parcel until Redis has confirmed it, and undefined when there is nothing to tell. */
  next(): Parcel | undefined {
    this.#awaited ??= this.#pack();
    return this.#awaited;
  }

  confirm(number: unknown): void {
    if (number === this.#awaited?.number) this.#awaited = undefined;
  }

  #pack(): Parcel | undefined {
    for (const cell of this.cells) this.#collect(cell);
    const tallies = [...this.#unsent].slice(0, MOST_PER_PARCEL);
    if (tallies.length === 0) return undefined;
    for (const [name] of tallies) this.#unsent.delete(name);
    return { sender: this.#sender, number: ++this.#number, tallies };
  }

  #collect(cell: Cell): void {
    const { tally, queue, worker } = cell;
    const before = this.#collected.get(cell) ?? [];
    if (before[PROCESSED] === tally[PROCESSED] && before[EXPIRED] === tally[EXPIRED]) return;
    const news = Array.from(tally, (value, place) => toMicroseconds(value - at(before, place)));
    this.#collected.set(cell, tally.slice());
    addTo(this.#unsent, `queue:${queue}`, news);
    addTo(this.#unsent, `worker:${worker.name}`, news);
  }
}
