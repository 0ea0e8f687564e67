// A transaction is a hold on the client, which follows the calling code through its promises. It keeps that code's
// jobs in memory, and passes them on together when the code resolves: to Redis, or to the transaction around it.
import type { Client } from '../../client/client.js';
import type { Connection } from '../../store/connection.js';
import { SECOND } from '../../support/duration.js';
import { callable, Place } from '../../support/options.js';
import { within } from '../../support/sleeper.js';
import { keepMarks } from '../audit/held-jobs.js';
import { Transaction } from './transaction.js';

/** How long closing waits for a transaction's function. It may hang, or be the one that is closing. */
const LONGEST_WAIT = 2 * SECOND;

const IN_TRANSACTIONAL = Place.inCode('app.transactional(): the argument');

/** One app's open transactions. */
export class Transactions {
  readonly #open = new Set<Promise<unknown>>();

  constructor(
    private readonly client: Client,
    private readonly connection: Connection,
  ) {}

  run<T>(work: () => T): Promise<Awaited<T>> {
    const running = this.#run(work);
    this.#open.add(running);
    return running.finally(() => this.#open.delete(running));
  }

  /** Gives them a moment to end: the jobs of one whose database commits just now must not be lost. */
  async settle(): Promise<void> {
    if (this.#open.size > 0) await within(LONGEST_WAIT, Promise.allSettled(this.#open));
  }

  async #run<T>(work: () => T): Promise<Awaited<T>> {
    const { client } = this;
    const transaction = new Transaction(client.holds, client.destination);
    const stopKeeping = keepMarks(this.connection, () => transaction.jobs);
    try {
      const result = await transaction.run(callable<() => T>()(work, IN_TRANSACTIONAL));
      if (!transaction.isEmpty) client.ensureOpen();
      await client.track(transaction.commit());
      return result;
    } catch (thrown) {
      transaction.drop();
      throw thrown;
    } finally {
      stopKeeping();
    }
  }
}
