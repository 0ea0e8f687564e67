// Renews the lease from a thread of its own, so that a blocked event loop is never mistaken for death.
// The build bundles this file into a string: see scripts/embed-thread.js.
import { parentPort, workerData } from 'node:worker_threads';
import type { RedisAddress } from '../store/address.js';
import { Connection } from '../store/connection.js';
import { DEFAULT_SILENCE } from '../store/watchdog.js';
import { defaultLogger } from '../support/default-logger.js';
import { formatDuration } from '../support/duration.js';
import { Log } from '../support/log.js';
import { Sleeper } from '../support/sleeper.js';
import { beat, type Echo, type Report } from './beat.js';

export interface ThreadSettings {
  redis: RedisAddress;
  prefix: string;
  report: Report;
  /** Only under the CLI, which owns the process and its output. */
  maxStall: number | undefined;
  /** One shared number, which becomes 1 once Redis has had a report that `isExiting`. */
  exitReported: Int32Array;
}

export interface ThreadMessage {
  identity: string;
  echo: Echo;
}

/** A report that is this many intervals late is a stall. */
const STALL_INTERVALS = 2;

const { redis, prefix, maxStall, exitReported, ...initial } = workerData as ThreadSettings;
const { interval, lease } = initial.report;
// A silent socket has to be replaced while there is some lease left.
const connection = new Connection({
  redis,
  prefix,
  silence: Math.min(DEFAULT_SILENCE, Math.max(lease / 3, 500)),
});
/** The app's logger is on the blocked thread. This one never waits for its reader. */
const log = new Log(defaultLogger(false));
const sleeper = new Sleeper();
let { report } = initial;
/** Counted in ticks, so that a pause of the whole process is not a stall. */
let unreported = 0;

parentPort?.on('message', (latest: Report) => {
  report = latest;
  unreported = 0;
  sleeper.wake();
});

const stallWatch = setInterval(() => {
  unreported++;
  if (maxStall === undefined) return;
  const stall = formatDuration(currentStall());
  if (currentStall() >= maxStall) {
    log.error(`The event loop has been blocked for ${stall}, which is maxStall. Ending the process.`);
    void endProcess();
  } else if (unreported === STALL_INTERVALS + 1) {
    log.warn(`The event loop has been blocked for ${stall}. No job can start or finish until it is free.`);
  }
}, interval);

function currentStall(): number {
  return unreported > STALL_INTERVALS ? (unreported - 1) * interval : 0;
}

async function endProcess(): Promise<void> {
  process.kill(process.pid, 'SIGKILL');
  // Still here, so this is a container's first process, which ignores that from inside. The inspector can
  // interrupt JavaScript but not a native call, so the lease is let go too, and the jobs move on anyway.
  clearInterval(stallWatch);
  sleeper.stop();
  const session = new (await import('node:inspector')).Session();
  session.connectToMainThread();
  session.post('Runtime.evaluate', { expression: 'process.exit(1)' });
}

async function beatForever(): Promise<void> {
  let rtt = 0;
  let pause = 0;
  while (await sleeper.sleep(pause)) {
    const [{ identity, isExiting }, stall, sentAt] = [report, currentStall(), performance.now()];
    const profile = { ...report.profile, rtt_us: String(Math.round(rtt * 1000)), stalled_ms: String(stall) };
    try {
      const echo = await beat(connection, { ...report, profile });
      rtt = performance.now() - sentAt;
      if (isExiting && Atomics.store(exitReported, 0, 1)) Atomics.notify(exitReported, 0);
      parentPort?.postMessage({ identity, echo } satisfies ThreadMessage);
      // A little over the interval, so that a report normally sets the pace.
      pause = interval * 1.2;
    } catch {
      // The main thread's connection reports what is wrong with Redis.
      pause = interval / 10;
    }
  }
}

void beatForever();
