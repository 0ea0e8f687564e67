import { setTimeout as sleep } from 'node:timers/promises';
import { StoredJob } from '../../job/payload.js';
import type { Connection } from '../../store/connection.js';
import { scan } from '../../store/scan.js';
import { batchMarkOf } from '../batches/job-batch.js';
import { type JobState, listShelves, type Shelf } from '../shelves/shelves.js';
import type { Slice } from '../shelves/slice.js';
import { isOutrun, Walk } from '../shelves/walk.js';
import findUnshelved from './find-unshelved.lua.js';

/**
 * The order in which jobs flow, so one that moves on is met later. A marked job goes no further than a claim, as
 * the server drops it. Only one that was claimed before its mark was made can leave a claim, hence the first.
 */
const FLOW: readonly JobState[] = [
  'running',
  'scheduled',
  'retrying',
  'dead',
  'queued',
  'waiting',
  'running',
];

/** In milliseconds. Sidekiq moves a job from a set to its queue in two calls, between which it is nowhere. */
const HANDOVER = 250;

/** Whether the job is a rerun or a batch's callback that waits to be enqueued. */
export async function isUnshelved(connection: Connection, jid: string): Promise<boolean> {
  for await (const [jids = []] of scan<Buffer[]>(connection, findUnshelved))
    if (jids.map(String).includes(jid)) return true;
  return false;
}

/** One look at every job in Redis, for those that have certain jids, or are members of certain batches. */
export class Search {
  /** About how many entries it has read. */
  cost = 0;

  /** Names, as marks have them, leave `missing` as they are found. `holds` is asked after each read. */
  constructor(
    private readonly connection: Connection,
    private readonly missing: Set<string>,
    private readonly holds: () => Promise<boolean>,
  ) {}

  /** Resolves to whether the names that are still missing are nowhere. */
  async run(): Promise<boolean> {
    const unlisted: string[] = [];
    for await (const [jids = [], queues = []] of scan<Buffer[]>(this.connection, findUnshelved)) {
      for (const jid of jids) this.missing.delete(String(jid));
      for (const queue of queues) unlisted.push(String(queue));
      this.cost += 1000;
      if (!(await this.holds())) return false;
    }
    for (const state of FLOW) {
      if (this.missing.size === 0) return true;
      if (state === 'queued') await sleep(HANDOVER);
      if (!(await this.#walk(await listShelves(this.connection, { states: [state], unlisted }))))
        return false;
    }
    return this.holds();
  }

  async #walk(shelves: readonly Shelf[]): Promise<boolean> {
    const walk = new Walk(this.connection, shelves);
    let [current, read]: [Shelf | undefined, number] = [undefined, 0];
    for await (const slice of walk) {
      this.#read(slice);
      if (this.missing.size === 0) break;
      const { shelf, members } = slice;
      [current, read] = [shelf, members.length + (shelf === current ? read : 0)];
      // A walk gives up on a shelf that outruns it. Only of a queue is it certain that the rest has come since.
      if (shelf.state !== 'queued' && isOutrun(shelf.size, read)) return false;
      if (walk.isLastInHand && !(await this.holds())) return false;
    }
    return true;
  }

  #read(slice: Slice): void {
    for (const at of slice.members.keys()) {
      const bytes = slice.bytes(at);
      this.cost += Math.ceil(bytes.length / 1024);
      const job = StoredJob.skim(bytes);
      if (!(job instanceof StoredJob)) continue;
      this.missing.delete(job.fields.jid);
      this.missing.delete(batchMarkOf(job) ?? '');
    }
  }
}
