import { evictionCheck } from '../server/eviction.js';
import type { ExtensionFactory } from '../server/extension.js';
import { manifestPublisher } from './manifest/publisher.js';
import { orphanWatch } from './migration/orphans.js';
import { sharedQueueCheck } from './sidekiq/shared-queues.js';

/** What every server runs beside the core. Screens see a job in this order. */
export const EXTENSIONS: readonly ExtensionFactory[] = [
  evictionCheck,
  sharedQueueCheck,
  manifestPublisher,
  orphanWatch,
];
