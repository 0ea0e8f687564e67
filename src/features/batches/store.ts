import type { BatchCounts } from '../../job/batch.js';
import type { Connection } from '../../store/connection.js';
import { MINUTE } from '../../support/duration.js';
import { YardmasterError } from '../../support/errors.js';
import open from './open.lua.js';
import read from './read.lua.js';
import tend from './tend.lua.js';

/** A creator that is silent for this long is presumed dead. */
export const CREATOR_LEASE = MINUTE;

export const CALLBACKS = ['onSuccess', 'onComplete', 'onDeath'] as const;
export type Callback = (typeof CALLBACKS)[number];

/** A batch as operators see it. Times are milliseconds since 1970. */
export interface BatchInfo extends BatchCounts {
  /** What `app.batch()` resolved to. */
  id: string;
  /** Empty if it was given none. */
  description: string;
  /** It is `abandoned` if its creator threw or died while `adding`, and `complete` if it ended without success. */
  state: 'adding' | 'abandoned' | 'running' | 'succeeded' | 'complete' | 'cancelled';
  /** When `app.batch()` was called. */
  createdAt: number;
  /** When its last job ended. Null while some have not. */
  endedAt: number | null;
  /** When it will be forgotten, unless a job that it waits for is still in Redis. It moves on whenever one moves. */
  expiresAt: number;
  /** Those that it was given, and whether the time of each has come. */
  callbacks: { [Name in Callback]?: { jid: string; enqueued: boolean } };
}

/** What `app.admin.batch()` resolves to. */
export interface BatchDetail extends BatchInfo {
  /** Up to 100 of the failed jobs. */
  failedJids: string[];
}

/** Every call to Redis about a batch. Its jobs and callbacks get there by the ordinary enqueue. */
export class BatchStore {
  constructor(private readonly connection: Connection) {}

  async open(id: string, description: string): Promise<void> {
    await this.connection.run(open, [id, CREATOR_LEASE, description]);
  }

  /** See tend.lua. */
  async tend(id: string, action: 'extend' | 'seal' | 'abandon' | 'cancel'): Promise<void> {
    if (String(await this.connection.run(tend, [id, action, CREATOR_LEASE])) !== 'ok') throw unknownBatch(id);
  }

  async find(id: string): Promise<BatchDetail | undefined> {
    const [batch] = await this.#read([id]);
    return batch && { failedJids: [], ...batch };
  }

  async counts(id: string): Promise<BatchCounts> {
    const batch = await this.find(id);
    if (!batch) throw unknownBatch(id);
    const { total, succeeded, failed, dropped, pending } = batch;
    return { total, succeeded, failed, dropped, pending };
  }

  list(offset: number, limit: number): Promise<BatchInfo[]> {
    return this.#read(['', offset, offset + limit - 1]);
  }

  async #read(selection: (string | number)[]): Promise<BatchInfo[]> {
    return (await this.connection.run<Buffer[]>(read, selection)).map((json) => {
      const { id, description, state, counts, ...rest } = JSON.parse(String(json));
      return { id, description, state, ...counts, ...rest };
    });
  }
}

function unknownBatch(id: string): YardmasterError {
  return new YardmasterError(
    'UNKNOWN_BATCH',
    `Redis has no batch ${id}. The id is wrong, the batch has expired, or Redis has lost its data.`,
  );
}
