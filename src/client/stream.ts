import type { Client } from './client.js';
import { type Duplicates, Load } from './parcel.js';
import type { EncodedJob } from './template.js';

export type Source<Item = unknown> = Iterable<Item> | AsyncIterable<Item>;

/** How long jobs from a slow stream wait for their slice to fill. */
const LINGER = 20;

export function isSource(value: unknown): value is Source {
  return Symbol.asyncIterator in Object(value) || Symbol.iterator in Object(value);
}

export function isAsync(source: Source): source is AsyncIterable<unknown> {
  return Symbol.asyncIterator in Object(source);
}

/** Sends any number of jobs, a slice at a time, and encodes the next one while Redis works on the last. */
export class JobStream {
  /** How many jobs it has encoded. */
  count = 0;
  #slice: EncodedJob[] = [];
  #load = new Load();
  /** Slices are chained, so none follows one that failed. */
  #sent: Promise<void> = Promise.resolve();

  constructor(
    private readonly client: Client,
    private readonly encode: (item: unknown, index: number) => EncodedJob,
    private readonly onSent: (slice: readonly EncodedJob[], duplicates: Duplicates) => void = () => {},
  ) {}

  /** It fails with the earliest error, and only once no slice is on its way. */
  async send(source: Source): Promise<void> {
    try {
      await (isAsync(source) ? this.#readStream(source) : this.client.track(this.#readList(source)));
    } catch (thrown) {
      await this.#sent;
      throw thrown;
    }
  }

  async #readList(items: Iterable<unknown>): Promise<void> {
    for (const item of items) if (this.#add(item)) await this.#sendSlice();
    await this.#finish();
  }

  async #readStream(items: AsyncIterable<unknown>): Promise<void> {
    // A failure is kept in #sent, where the loop meets it.
    const timer = setInterval(() => this.#sendSlice().catch(() => {}), LINGER).unref();
    try {
      for await (const item of items) if (this.#add(item)) await this.#sendSlice();
    } finally {
      clearInterval(timer);
    }
    await this.#finish();
  }

  /** Returns whether the slice is full. */
  #add(item: unknown): boolean {
    const job = this.encode(item, this.count);
    this.count++;
    this.#slice.push(job);
    this.#load.add(job);
    return this.#load.isFull;
  }

  /** Resolves when the slice is on its way, which is when Redis has the one before. */
  async #sendSlice(): Promise<void> {
    let previous: Promise<void>;
    do {
      previous = this.#sent;
      await previous;
    } while (previous !== this.#sent);

    const slice = this.#slice;
    if (slice.length === 0) return;
    [this.#slice, this.#load] = [[], new Load()];
    this.#sent = this.#deliver(slice);
    this.#sent.catch(() => {});
  }

  async #deliver(slice: EncodedJob[]): Promise<void> {
    const duplicates = await this.client.send(slice);
    this.onSent(slice, duplicates);
  }

  async #finish(): Promise<void> {
    await this.#sendSlice();
    await this.#sent;
  }
}
