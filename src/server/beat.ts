import type { Connection } from '../store/connection.js';
import { FORMAT_VERSION } from '../store/link.js';
import beatScript from './lua/beat.lua.js';

/** What a beat tells Redis. Plain data, as it crosses to the heartbeat thread. */
export interface Report {
  identity: string;
  lease: number;
  interval: number;
  /** The process is waiting for this beat, and then exits. */
  isExiting?: boolean;
  /** The fields of Sidekiq's process hash. */
  profile: Record<string, string>;
  /** The running jobs, for Sidekiq's Busy page. */
  work: Record<string, string>;
  /** What recovery should know, were the process to end now. See lua/process.lua. */
  ifEnded: { left?: string; blame?: string; overruns?: '1' };
  /** Requests for the Lua functions in `hooks.beat_errands`, by name. */
  errands: Record<string, unknown>;
}

export type Answers = Readonly<Record<string, unknown>>;

export type Echo =
  | { recovered: true }
  | {
      recovered?: false;
      now: number;
      epoch: string;
      signal?: string;
      expired: string;
      needsHousekeeping: boolean;
      listingError?: string;
      answers: Answers;
    };

/** A process that is `joining` gives the identity of its last lease, or '' if this is its first. */
export async function beat(
  connection: Connection,
  { identity, ...report }: Report,
  joining?: string,
): Promise<Echo> {
  const details = JSON.stringify({ ...report, joining, format: String(FORMAT_VERSION) });
  return JSON.parse(String(await connection.run(beatScript, [identity, details])));
}
