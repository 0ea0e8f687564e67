import { isOurs, type LiveProcess, liveProcesses } from '../../features/manifest/processes.js';
import type { Runtime } from '../../server/runtime.js';
import { redisTime } from '../../store/clock.js';
import type { Connection } from '../../store/connection.js';
import { SECOND } from '../../support/duration.js';
import { YardmasterError } from '../../support/errors.js';
import { integer, options, Place, quote, text } from '../../support/options.js';
import { sum } from '../lists.js';
import { busyIn, type CapsuleInfo, capsulesOf } from './capsules.js';
import { longestRunning, type RunningJobInfo } from './jobs.js';
import signalScript from './signal.lua.js';

/** How much `processes()` reads. */
export interface ProcessesOptions {
  /** How many running jobs to list for each process. 0 is quickest. Default: 10. */
  jobs?: number;
}

/** A server as of its last heartbeat. Times are in milliseconds. */
export interface ProcessInfo {
  /** What `quiet()` and `stop()` take. */
  readonly identity: string;
  /** `sidekiq` is a Ruby server on the same Redis, which obeys no rules or limits. */
  readonly kind: 'yardmaster' | 'sidekiq';
  /** Such as `yardmaster 1.2.0` or `sidekiq 7.3.0`. */
  readonly version: string;
  /** As its machine or container reports it. */
  readonly hostname: string;
  /** On that host. In a container it is the container's own number. */
  readonly pid: number;
  /** The place for the name of a release. */
  readonly tag: string | null;
  /** Its `labels` option. */
  readonly labels: readonly string[];
  /** Equal for those of our servers that have the same workers and routing. */
  readonly manifest: string | null;
  /** Since 1970. A recent one that nobody expected means a restart. */
  readonly startedAt: number;
  /** Ours beat every two seconds by default, so much more than that means trouble. */
  readonly heartbeatAge: number;
  /** It finishes its running jobs, and takes no more. */
  readonly isQuiet: boolean;
  /** It runs inside a host, and so cannot be quieted or stopped from here. */
  readonly isEmbedded: boolean;
  /** Resident, in bytes. */
  readonly memory: number | null;
  /** The longest that its event loop kept a timer waiting, between its last two heartbeats. Null for Ruby. */
  readonly lag: number | null;
  /** For how long its event loop has been blocked, or 0. Its other figures are from before that. */
  readonly stalledFor: number;
  /** How many jobs it can run at once, in all its capsules. */
  readonly concurrency: number;
  /** How many it is running. */
  readonly busy: number;
  /** How many more were aborted, and run on without a slot. At twice its `concurrency`, it takes no more jobs. */
  readonly overrunning: number;
  /** Those of all its capsules. */
  readonly queues: readonly string[];
  /** Its pools of processors, and how busy each is. */
  readonly capsules: readonly CapsuleInfo[];
  /** The longest-running first. */
  readonly jobs: readonly RunningJobInfo[];
}

/** A signal that was left for a process, by `quiet()` or `stop()`. */
export interface Signalled {
  /** The process, as `processes()` lists it. */
  readonly identity: string;
  /** It obeys at its next heartbeat. */
  readonly signal: 'TSTP' | 'TERM';
}

const readOptions = options({ jobs: integer(0) });

export async function processes({ connection }: Runtime, given: ProcessesOptions): Promise<ProcessInfo[]> {
  const { jobs = 10 } = readOptions(given, Place.inCode('processes()'));
  const [live, now] = await Promise.all([liveProcesses(connection), redisTime(connection)]);
  return Promise.all(
    live.map(async (process) => {
      const info = describe(process, now);
      const isWorthReading = jobs > 0 && info.busy + info.overrunning > 0;
      const beatAt = now - info.heartbeatAge;
      return {
        ...info,
        jobs: isWorthReading ? await longestRunning(connection, info.identity, jobs, beatAt) : [],
      };
    }),
  );
}

export async function signalProcess(
  { connection }: Runtime,
  given: string,
  signal: Signalled['signal'],
): Promise<Signalled> {
  const identity = text(given, Place.inCode('The identity'));
  await checkObeys(connection, identity);
  await connection.run(signalScript, [identity, signal]);
  return { identity, signal };
}

async function checkObeys(connection: Connection, identity: string): Promise<void> {
  const process = (await liveProcesses(connection)).find((each) => each.identity === identity);
  if (!process)
    throw new YardmasterError(
      'UNKNOWN_PROCESS',
      `There is no process ${quote(identity)}. \`yardmaster processes\` lists them.`,
    );
  if (process.info.embedded === true) {
    throw new YardmasterError(
      'PROCESS_EMBEDDED',
      `${quote(identity)} is embedded in a host, which alone can quiet or stop it. Stop the host, or hold its jobs with a rule.`,
    );
  }
}

function describe(process: LiveProcess, now: number): Omit<ProcessInfo, 'jobs'> {
  const { identity, info, fields, queues, isQuiet, startedAt } = process;
  const kind = isOurs(process) ? 'yardmaster' : 'sidekiq';
  const release = typeof info.version === 'string' ? info.version.replace(/^yardmaster-/, '') : '';
  const capsules = capsulesOf(process);
  return {
    identity,
    kind,
    version: `${kind} ${release}`.trim(),
    hostname: typeof info.hostname === 'string' ? info.hostname : '',
    pid: Number(info.pid) || 0,
    tag: typeof info.tag === 'string' && info.tag ? info.tag : null,
    labels: Array.isArray(info.labels) ? info.labels.filter((label) => typeof label === 'string') : [],
    manifest: fields.manifest ?? null,
    startedAt: Math.round(startedAt),
    heartbeatAge: Math.max(0, Math.round(now - Number(fields.beat) * SECOND)) || 0,
    isQuiet,
    isEmbedded: info.embedded === true,
    memory: Number(fields.rss) * 1024 || null,
    lag: fields.lag_ms === undefined ? null : Number(fields.lag_ms),
    stalledFor: Number(fields.stalled_ms) || 0,
    concurrency: sum(capsules, ({ concurrency }) => concurrency),
    busy: busyIn(process),
    overrunning: Number(fields.overrunning) || 0,
    queues,
    capsules,
  };
}
