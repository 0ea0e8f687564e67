import { evictionCheck } from '../server/eviction.js';
import type { ExtensionFactory } from '../server/extension.js';
import { Audit } from './audit/audit.js';
import { batchMarkOf } from './batches/job-batch.js';
import { Cancellation } from './cancellation/cancellation.js';
import { checkpoints } from './checkpoints/checkpoints.js';
import { cronGate } from './cron/gate.js';
import { timekeeper } from './cron/timekeeper.js';
import { lockScreen } from './deduplication/screen.js';
import { keyPauses } from './gates/pauses.js';
import { GateScreen } from './gates/screen.js';
import { Handover } from './handover/handover.js';
import { manifestPublisher } from './manifest/publisher.js';
import { orphanWatch } from './migration/orphans.js';
import { resultRecorder } from './results/recorder.js';
import { RuleBook } from './rules/book.js';
import { sharedQueueCheck } from './sidekiq/shared-queues.js';
import { statisticsReporter } from './statistics/reporter.js';
import { vitalSigns } from './statistics/vitals.js';
import { Strays } from './strays/strays.js';
import { timeLimits } from './time-limits/time-limits.js';
import { groupRecovery } from './transactions/recovery.js';
import { upgrade } from './upgrade/upgrade.js';

const trafficControl: ExtensionFactory = (host) => {
  const rules = new RuleBook(host.context);
  const gates = new GateScreen(rules, cronGate);
  const handover = new Handover(host, gates);
  return {
    screen: [rules, handover, gates, lockScreen],
    observer: keyPauses,
    start: () => handover.start(),
    beat: () => handover.beat(),
  };
};

/** What every server runs beside the core. Screens see a job in this order. */
export const EXTENSIONS: readonly ExtensionFactory[] = [
  evictionCheck,
  sharedQueueCheck,
  manifestPublisher,
  orphanWatch,
  groupRecovery,
  statisticsReporter,
  vitalSigns,
  timekeeper,
  resultRecorder,
  (host) => new Cancellation(host, ({ stored }) => batchMarkOf(stored)),
  (host) => new Audit(host),
  upgrade,
  timeLimits,
  // A suspect's arguments may be what crashes, so no screen before this one reads them.
  ({ suspects }) => ({ screen: suspects }),
  (host) => new Strays(host),
  trafficControl,
  checkpoints,
];
