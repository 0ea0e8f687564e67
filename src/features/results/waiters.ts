import { newJid } from '../../job/jid.js';
import type { Runtime } from '../../server/runtime.js';
import type { Connection } from '../../store/connection.js';
import { Notices } from '../../store/notices.js';
import type { RedisError } from '../../store/redis-error.js';
import { type Deferred, deferred } from '../../support/deferred.js';
import { formatDuration, SECOND } from '../../support/duration.js';
import { YardmasterError } from '../../support/errors.js';
import read from './read.lua.js';
import { hasEnded, type JobRecord } from './status.js';

const JOBS_PER_CALL = 500;
const TICK = SECOND;
/** While notices can arrive, a look is only for a record that has vanished, or a notice that was refused. */
const TICKS_PER_LOOK = 10;

/** The first of the records of `jids`: as many as fit in one reply. `address` asks to be told when they end. */
export async function readRecords(
  connection: Connection,
  jids: string[],
  address = '',
): Promise<JobRecord[]> {
  const records = await connection.run<Buffer[]>(read, [address, ...jids]);
  return records.map((json) => JSON.parse(json.toString()));
}

/**
 * All of an app's waits for jobs to end. It signs up in each job's record, and is told on a channel of its own.
 * Whenever a notice may have been missed, it reads the records again.
 */
export class Waiters {
  readonly #address = newJid();
  readonly #waits = new Map<string, Set<Deferred<JobRecord>>>();
  readonly #unread = new Set<string>();
  #isReading = false;
  #notices: Notices | undefined;
  /** Keeps the process alive, but only while something waits. */
  #timer: NodeJS.Timeout | undefined;
  #ticks = 0;

  constructor(private readonly runtime: Pick<Runtime, 'connection' | 'subscriber'>) {}

  /** Resolves to the job's record once it has ended, or at once if there is none. */
  async wait(jid: string, timeout: number | undefined): Promise<JobRecord> {
    const wait = deferred<JobRecord>();
    const waits = this.#waits.get(jid) ?? new Set();
    this.#waits.set(jid, waits.add(wait));
    this.#timer ??= setInterval(() => this.#tick(), TICK);
    this.#timer.ref();
    this.#readSoon([jid]);
    const timer = timeout && setTimeout(() => wait.reject(gaveUp(jid, timeout)), timeout);
    try {
      return await wait.promise;
    } finally {
      clearTimeout(timer);
      waits.delete(wait);
      if (waits.size === 0) this.#waits.delete(jid);
      if (this.#waits.size === 0) this.#timer?.unref();
    }
  }

  close(): void {
    const error = new YardmasterError('CLOSED', 'The app was closed before the job ended.');
    this.#reject([...this.#waits.keys()], error);
    this.#stopListening();
  }

  #listen(): void {
    if (this.#notices) return;
    this.#notices = new Notices(this.runtime.subscriber, this.#address)
      .on('ended', (json) => this.#hear(...(JSON.parse(json) as [string, JobRecord?])))
      .on('subscribed', () => this.#readSoon(this.#waits.keys()));
    this.#notices.open();
  }

  #stopListening(): void {
    clearInterval(this.#timer);
    this.#notices?.close();
    this.#timer = this.#notices = undefined;
  }

  #tick(): void {
    const isLookDue = ++this.#ticks % TICKS_PER_LOOK === 0;
    if (isLookDue && this.#waits.size === 0) this.#stopListening();
    else this.#readSoon(isLookDue || !this.#notices?.isSubscribed ? this.#waits.keys() : []);
  }

  /** A notice leaves out a large record. */
  #hear(jid: string, record?: JobRecord): void {
    if (!record) this.#readSoon([jid]);
    else if (hasEnded(record)) for (const wait of this.#waits.get(jid) ?? []) wait.resolve(record);
    else if (this.#waits.has(jid)) this.#listen();
  }

  /** Those that come in one tick, or while a call is in flight, share the next. */
  #readSoon(jids: Iterable<string>): void {
    for (const jid of jids) this.#unread.add(jid);
    if (this.#isReading || this.#unread.size === 0) return;
    this.#isReading = true;
    process.nextTick(async () => {
      while (this.#unread.size > 0 && (await this.#readSlice()));
      this.#isReading = false;
    });
  }

  /** Resolves to false if Redis is away. The next tick tries again. */
  async #readSlice(): Promise<boolean> {
    const jids: string[] = [];
    for (const jid of this.#unread) {
      this.#unread.delete(jid);
      if (this.#waits.has(jid) && jids.push(jid) === JOBS_PER_CALL) break;
    }
    if (jids.length === 0) return true;
    try {
      const records = await readRecords(this.runtime.connection, jids, this.#address);
      for (const [index, record] of records.entries()) this.#hear(jids[index] as string, record);
      this.#readSoon(jids.slice(records.length));
    } catch (error) {
      if ((error as RedisError).code === 'REDIS_UNAVAILABLE') {
        this.#readSoon(jids);
        return false;
      }
      this.#reject(jids, error);
    }
    return true;
  }

  #reject(jids: string[], error: unknown): void {
    for (const jid of jids) for (const wait of this.#waits.get(jid) ?? []) wait.reject(error);
  }
}

function gaveUp(jid: string, timeout: number): YardmasterError {
  return new YardmasterError(
    'RESULT_TIMEOUT',
    `Job ${jid} had not ended after ${formatDuration(timeout)}. It may yet: wait again, or cancel it.`,
  );
}
