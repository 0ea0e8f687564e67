/** A claimed job that has not started after this many milliseconds goes back to its queue. */
const FRESH_FOR = 25;

/** Jobs that are waiting for a processor, oldest first. They do not keep: `onStale` says when to return them. */
export class Backlog<Item> {
  size = 0;
  readonly #batches: { items: Item[]; next: number; staleAt: number }[] = [];
  readonly #timer = setTimeout(() => this.#inspect(), FRESH_FOR).unref();

  constructor(private readonly onStale: () => void) {}

  add(items: Item[]): void {
    if (items.length === 0) return;
    if (this.size === 0) this.#timer.refresh();
    this.size += items.length;
    this.#batches.push({ items, next: 0, staleAt: performance.now() + FRESH_FOR });
  }

  /** Checks the time as the timer does, since a job may have kept that from firing. */
  take(now: number): Item | undefined {
    const batch = this.#batches[0];
    if (!batch) return undefined;
    if (now > batch.staleAt) return void this.onStale();
    if (batch.next === batch.items.length - 1) this.#batches.shift();
    this.size--;
    return batch.items[batch.next++];
  }

  takeAll(): Item[] {
    this.size = 0;
    return this.#batches.splice(0).flatMap(({ items, next }) => items.slice(next));
  }

  #inspect(): void {
    const batch = this.#batches[0];
    // A timer can fire up to a millisecond early.
    if (batch && performance.now() + 1 > batch.staleAt) this.onStale();
    else if (batch) this.#timer.refresh();
  }
}
