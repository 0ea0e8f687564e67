import type { JobState } from '../../features/shelves/shelves.js';
import type { Entry } from '../../features/shelves/slice.js';
import { newJid } from '../../job/jid.js';
import type { StoredJob } from '../../job/payload.js';
import { NO_CRASHES } from '../../server/crashes.js';
import type { Runtime } from '../../server/runtime.js';
import { RedisClock, redisTime } from '../../store/clock.js';
import type { Connection } from '../../store/connection.js';
import type { Argument } from '../../store/script.js';
import { type KnownWorkers, knownWorkers } from '../workers.js';
import pickOutScript from './pick-out.lua.js';

/** `retry` and `runNow` enqueue a job, `kill` moves it to the dead set, and `delete` removes it for good. */
export type JobAction = 'retry' | 'runNow' | 'kill' | 'delete';

/** The states in which a job can be given each action, in the order in which jobs flow through them. */
export const STATES_FOR: Readonly<Record<JobAction, readonly JobState[]>> = {
  retry: ['retrying', 'dead'],
  runNow: ['scheduled', 'retrying'],
  kill: ['scheduled', 'retrying', 'queued', 'waiting'],
  delete: ['scheduled', 'retrying', 'queued', 'waiting', 'dead'],
};

export function enqueues(action: JobAction): boolean {
  return action === 'retry' || action === 'runNow';
}

/** Turns one action into orders for scripts, as orders.lua reads them. */
export class Orders {
  private constructor(
    private readonly connection: Connection,
    readonly action: JobAction,
    private readonly known: KnownWorkers,
    private readonly clock: RedisClock,
    private readonly sweep: string | undefined,
  ) {}

  /** A job that is enqueued keeps the id of its `sweep`, which then knows it if it fails and comes by again. */
  static async for(runtime: Runtime, action: JobAction, sweep?: string): Promise<Orders> {
    const [known, clock] = [enqueues(action) ? await knownWorkers(runtime) : new Map(), new RedisClock()];
    clock.set(await redisTime(runtime.connection));
    return new Orders(runtime.connection, action, known, clock, sweep);
  }

  hasTouched({ job }: Entry): boolean {
    return this.sweep !== undefined && job?.text('swept') === this.sweep;
  }

  /** The entries are from one shelf. Resolves to how many were still there. */
  carryOut(entries: readonly Entry[]): Promise<number> {
    const { state, name } = (entries[0] as Entry).slice.shelf;
    const orders = entries.flatMap((entry) => this.order(entry));
    return this.connection.run(pickOutScript, [newJid(), this.action, state, name, ...orders]);
  }

  order(entry: Entry): Argument[] {
    const { job, member, slice, at } = entry;
    const destination =
      job && enqueues(this.action) ? this.#enqueued(entry, job) : ['', mayRunOn(job) ? '1' : ''];
    return [member, slice.score(at) ?? '', ...destination, ...(job?.tied ?? [entry.jid, ''])];
  }

  #enqueued(entry: Entry, job: StoredJob): [queue: string, json: string] {
    const { state } = entry.slice.shelf;
    const routed = job.fields.routed === true ? this.known.get(job.workerName) : undefined;
    const queue = routed?.queue ?? (entry.queue as string);
    const retryCount = job.integer('retry_count');
    const json = job.with({
      queue,
      enqueued_at: new Date(this.clock.now()),
      at: undefined,
      swept: this.sweep,
      // As with Sidekiq's Retry button, this attempt is not counted.
      ...(state !== 'scheduled' && retryCount !== undefined && { retry_count: retryCount - 1 }),
      ...(state === 'dead' && { ...NO_CRASHES, unknown_since: undefined }),
    });
    return [queue, json];
  }
}

/** Whether its latest error may be a timeout, after which its code can still be running and holding permits. */
function mayRunOn(job: StoredJob | undefined): boolean {
  return job?.text('error_class') === 'YardmasterError';
}
