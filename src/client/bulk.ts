import { Place } from '../support/options.js';
import { toError } from '../support/thrown.js';
import type { Client } from './client.js';
import { BulkError } from './enqueue-error.js';
import { fillsACall } from './parcel.js';
import type { EncodedJob, Template } from './template.js';

type Tuples = Iterable<unknown> | AsyncIterable<unknown>;

const IN_BULK = Place.inCode('performBulk()');
/** How long jobs from a slow stream wait for their slice to fill. */
const LINGER = 20;

/** Sends a slice at a time, and encodes the next one while Redis works on the last. */
export class Bulk {
  readonly #jids: string[] = [];
  #slice: EncodedJob[] = [];
  #characters = 0;
  #count = 0;
  /** Slices are chained, so none follows one that failed. */
  #sent: Promise<void> = Promise.resolve();

  constructor(
    private readonly client: Client,
    private readonly template: Template,
  ) {}

  enqueue(tuples: Tuples): Promise<string[]> {
    return this.client.include(() => this.#enqueue(tuples));
  }

  async #enqueue(tuples: Tuples): Promise<string[]> {
    try {
      const source = Object(tuples);
      if (Symbol.asyncIterator in source) await this.#readStream(source);
      else if (Symbol.iterator in source) await this.client.track(this.#readList(source));
      else IN_BULK.expected('given a list of argument lists, such as [[1], [2]]', tuples);
      return this.#jids;
    } catch (thrown) {
      const failure = await this.#sent.then(
        () => thrown,
        (earlier) => earlier,
      );
      throw new BulkError(toError(failure), this.#jids, this.#count);
    }
  }

  async #readList(tuples: Iterable<unknown>): Promise<void> {
    for (const args of tuples) if (this.#add(args)) await this.#sendSlice();
    await this.#finish();
  }

  async #readStream(tuples: AsyncIterable<unknown>): Promise<void> {
    // A failure is kept in #sent, where the loop meets it.
    const timer = setInterval(() => this.#sendSlice().catch(() => {}), LINGER).unref();
    try {
      for await (const args of tuples) if (this.#add(args)) await this.#sendSlice();
    } finally {
      clearInterval(timer);
    }
    await this.#finish();
  }

  /** Returns whether the slice is full. */
  #add(args: unknown): boolean {
    if (!Array.isArray(args)) {
      IN_BULK.at(this.#count).refuse('must be a list of arguments. Wrap each, as in ids.map((id) => [id]).');
    }
    const job = this.template.encode(args as unknown[]);
    this.#count++;
    this.#characters += job.size;
    return fillsACall(this.#slice.push(job), this.#characters);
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
    [this.#slice, this.#characters] = [[], 0];
    this.#sent = this.#deliver(slice);
    this.#sent.catch(() => {});
  }

  async #deliver(slice: EncodedJob[]): Promise<void> {
    const duplicates = await this.client.send(slice);
    for (const { jid } of slice) this.#jids.push(duplicates.size === 0 ? jid : (duplicates.get(jid) ?? jid));
  }

  async #finish(): Promise<void> {
    await this.#sendSlice();
    await this.#sent;
  }
}
