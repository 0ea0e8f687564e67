// What a cluster and its children say to each other.
import type { Config, ServerConfig } from '../../config/config.js';
import type { Health, Reading } from '../../features/statistics/vitals.js';
import { MINUTE, SECOND } from '../../support/duration.js';

/** Set in a child's environment, since other programs open IPC channels too. */
export const MEMBER_VARIABLE = 'YARDMASTER_CLUSTER_MEMBER';

/** An app that takes longer to load and start is taken to hang. */
export const LONGEST_START = 5 * MINUTE;

export const FIGURES_INTERVAL = SECOND;

/** The app's own code may send anything else down the same channel. */
export type Envelope<Message> = { yardmaster?: Message } | null;

/** All that the cluster needs to know of a server, even after its death. */
export interface Status extends Pick<Config, 'redis' | 'prefix'> {
  readonly identity: string;
  /** Without its capsules, which hold functions. */
  readonly settings: ServerConfig;
  /** Resident memory, in bytes. */
  readonly memory: number;
}

/** `listening` means that it handles signals. The first status means that it is serving. */
export type ChildMessage = 'listening' | Status | Figures;

/** `watch` asks the child for its figures, from now on. */
export type ClusterMessage = 'watch';

/** For the cluster's metrics port. */
export interface Figures {
  readonly health: Health;
  readonly reading: Reading;
}

export function describeExit(code: number | null, signal: string | null): string {
  return signal ? `was killed by ${signal}` : `exited with code ${code}`;
}
