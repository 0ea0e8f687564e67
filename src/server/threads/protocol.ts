// What a server and its job threads say to each other.
import { type MessagePort, workerData } from 'node:worker_threads';
import type { Returned } from '../../job/returned.js';
import type { Duration } from '../../support/duration.js';
import type { Fields, Level } from '../../support/log.js';
import type { ProgramFailure } from '../child-programs.js';
import type { PackedError } from './portable.js';

/** What a thread must find in the app that it loads, to run a capsule's jobs as the main thread would. */
export interface Blueprint {
  /** The module to load. */
  readonly require: string;
  readonly capsule: string;
  /** The workers that are routed to the capsule. */
  readonly workers: string[];
  /** How many there are, the app's and the capsule's together. */
  readonly middleware: number;
  /** Where the capsule's own were given. */
  readonly middlewareFrom: 'constructor' | 'start';
}

export interface ThreadData extends Blueprint {
  readonly port: MessagePort;
  /** One shared counter: how many jobs the thread has begun. It can be read after a crash. */
  readonly begun: Int32Array;
  /** Those of its `LogWindow`. */
  readonly logCounters: Int32Array;
}

/** What the server asks of a thread. All but `perform` and `close` concern its latest job. */
export interface ThreadSide {
  /** Only a job that is `reported` sends its progress and what it returned. */
  perform(json: string, queue: string, isReported: boolean): Promise<Returned | undefined>;
  abort(reason: PackedError): void;
  retryIn(): Promise<Duration | undefined>;
  retriesExhausted(): Promise<void>;
  close(): Promise<void>;
}

/** What a thread tells its server. */
export interface ServerSide {
  ready(): void;
  /** The `size` is what the line took of the `LogWindow`. */
  log(level: Level, fields: Fields, message: string, size: number): void;
  /** What it wrote to its standard output or error. */
  print(fd: 1 | 2, bytes: Uint8Array): void;
  /** These two take JSON, for the job that it is performing. */
  progress(json: string): void;
  checkpoint(json: string): Promise<void>;
  /** Its last words. */
  crash(error: PackedError): void;
  /** It is ending, because of its latest job's own code. */
  blameLatestJob(): void;
  /** Its job is about to throw, and this is the latest program that has failed in the thread. */
  programFailed(failure: ProgramFailure): void;
}

/** The global under which a thread keeps the promise of its module's exports. */
export const LOADING = 'yardmaster.loading';

/** Undefined anywhere but in a job thread. */
export const threadData: ThreadData | undefined = workerData?.yardmasterJobThread;
