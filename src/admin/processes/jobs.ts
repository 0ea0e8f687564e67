// Reads the running jobs that a process shows for Sidekiq's Busy page.
import { StoredJob } from '../../job/payload.js';
import type { Connection } from '../../store/connection.js';
import { SECOND } from '../../support/duration.js';
import { Excerpt, type Json } from '../../support/mask.js';

/** A job that a process was running at its last heartbeat. */
export interface RunningJobInfo {
  /** For `app.admin.cancel()` and `job()`. */
  readonly jid: string;
  /** The name of the job's worker. */
  readonly worker: string;
  /** The queue that it was taken from. */
  readonly queue: string;
  /** Masked, and cut to fit a line. */
  readonly args: readonly Json[];
  /** In milliseconds, to the second. */
  readonly startedAt: number;
  /** At the process's last heartbeat. */
  readonly runningFor: number;
  /** It was aborted, as by its timeout, and its code runs on without a slot. Its attempt is over. */
  readonly isOverrunning: boolean;
}

/** Sidekiq 6.4.1 and earlier have the second name, and some versions write the job as an object. */
const HASHES = ['work', 'workers'];
const ENTRIES_PER_CALL = 200;
const ROOM = { longestText: 200, characters: 1000 };

interface Entry {
  readonly queue: string;
  readonly json: string;
  readonly startedAt: number;
  readonly isOverrunning: boolean;
}

export async function longestRunning(
  connection: Connection,
  identity: string,
  most: number,
  beatAt: number,
): Promise<RunningJobInfo[]> {
  let entries: Entry[] = [];
  for (const name of HASHES)
    if (entries.length === 0) entries = await readEntries(connection, `${identity}:${name}`);
  const longest = entries.sort((a, b) => a.startedAt - b.startedAt).slice(0, most);
  return longest.flatMap(({ queue, json, startedAt, isOverrunning }) => {
    const job = StoredJob.parse(Buffer.from(json));
    if (!(job instanceof StoredJob)) return [];
    const excerpt = new Excerpt(ROOM);
    const [jid, worker] = [excerpt.text(job.fields.jid), excerpt.text(job.workerName)];
    const runningFor = Math.max(0, Math.floor((beatAt - startedAt) / SECOND) * SECOND);
    return { jid, worker, queue, args: excerpt.list(job.args), startedAt, runningFor, isOverrunning };
  });
}

async function readEntries(connection: Connection, key: string): Promise<Entry[]> {
  const bySlot = new Map<string, string>();
  let cursor = '0';
  do {
    const [next, found] = await connection.call((redis) =>
      redis.hscan(connection.prefix + key, cursor, 'COUNT', ENTRIES_PER_CALL),
    );
    for (let index = 0; index < found.length; index += 2)
      bySlot.set(found[index] as string, found[index + 1] as string);
    cursor = next;
  } while (cursor !== '0');
  return [...bySlot.values()].flatMap(parseEntry);
}

function parseEntry(text: string): Entry[] {
  try {
    const { queue, payload, run_at: runAt, overrunning } = JSON.parse(text);
    const json = typeof payload === 'string' ? payload : JSON.stringify(payload ?? null);
    return [
      {
        queue: String(queue),
        json,
        startedAt: Number(runAt) * SECOND || 0,
        isOverrunning: overrunning === true,
      },
    ];
  } catch {
    // One broken entry must not hide the others.
    return [];
  }
}
