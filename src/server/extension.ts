import type { StoredJob } from '../job/payload.js';
import type { Answers } from './beat.js';
import type { Capsule } from './capsule.js';
import type { Ticket } from './claim.js';
import type { ServerContext } from './context.js';
import type { Screen } from './intake.js';
import type { Observer } from './observer.js';
import type { JobMembers } from './running-job.js';

/** A server, as its extensions see it. */
export interface Host {
  readonly context: ServerContext;
  readonly capsules: readonly Capsule[];
  readonly identity: string;
  readonly suspects: Screen & { readonly onTrial: Ticket | undefined };
  readonly isQuiet: boolean;
  readonly witness: { readonly hasCrashed: boolean; readonly strayJid: string | undefined };
}

/** How a feature takes part in a server's life, so that the core names no feature. */
export interface Extension {
  /** Sees each job between its claim and its start. */
  readonly screen?: Screen | readonly Screen[];
  readonly observer?: Observer;
  /** What it does for the jobs that run on this server. */
  readonly members?: JobMembers;
  /** Whether a job that has fallen due should get a `due_at`, as well as a new `enqueued_at`. */
  needsDueTime?(job: StoredJob): boolean;
  /** Before the server registers. Throwing refuses the start. */
  prepare?(): Promise<void>;
  /** Once it has a lease, just before its first turn. */
  start?(): void;
  /** After each heartbeat, which makes it the place for a slow periodic chore. */
  beat?(answers: Answers): void;
  /** Requests for `hooks.beat_errands`, by name. A beat may be repeated or skipped: only an answer proves one. */
  beatErrands?(): Record<string, unknown>;
  /** Fields to add to the process's hash at each heartbeat. */
  profile?(): Record<string, string>;
  /** It takes no more jobs. */
  quiet?(): void;
  /** Its last job has ended. */
  stop?(): void;
}

export type ExtensionFactory = (host: Host) => Extension;
