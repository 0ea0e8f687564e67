import type { ServerMiddleware } from '../job/job.js';
import type { RedisOption } from '../store/address.js';
import type { Duration } from '../support/duration.js';
import type { Logger } from '../support/log.js';

/** A queue to serve, alone or with a weight: `'alpha'`, `'alpha,3'` or `['alpha', 3]`. */
export type QueueOption = string | readonly [queue: string, weight?: number];

/**
 * A map of queue to selector, or a list of `[selector, queue]`, where a queue may repeat and `null` means the
 * worker's own generated queue. Both are read in written order, and the first match wins.
 */
export type QueueRouting =
  Readonly<Record<string, string>> | readonly (readonly [selector: string, queue: string | null])[];

/** A pool of processors with queues of its own, so that one kind of work cannot crowd out another. */
export interface CapsuleOptions {
  /** As {@link ServerOptions.queues}. Every capsule but `default` must name its queues. */
  queues?: readonly QueueOption[];
  /** How many jobs it runs at once. Default: 20 under the CLI, 2 embedded, or one a core with `threads`. */
  concurrency?: number;
  /**
   * Runs each job on a worker thread: in parallel, and killed at its timeout. Meant for CPU-bound work, as every
   * thread loads its own copy of the app. Default: `false`.
   */
  threads?: boolean;
  /** Wraps this capsule's jobs, inside the middleware of `app.useServer()`. Default: none. */
  middleware?: readonly ServerMiddleware[];
}

/** What `app.start()` takes. Given to `new Yardmaster()`, these are defaults for every server of the app. */
export interface ServerOptions {
  /**
   * How many jobs run at once. Raise it for jobs that wait on the network, up to what your database's pool
   * allows. It does nothing for CPU-bound jobs, which need a capsule with `threads`.
   * Default: 20 under the CLI, and 2 embedded, where jobs share the event loop with their host.
   */
  concurrency?: number;
  /**
   * The queues to serve. Without weights the order is strict, so a busy queue starves those after it. With any
   * weight, each queue comes first in proportion to its own (1 if not given).
   * Default: every queue of the app, weighted by the urgency of its workers.
   */
  queues?: readonly QueueOption[];
  /** More pools, by name. `default` is the one that `concurrency` and `queues` describe. Default: no others. */
  capsules?: Readonly<Record<string, CapsuleOptions>>;
  /**
   * How long a stopping server waits for its jobs before it aborts them and returns them to their queues. Keep
   * it some seconds below your platform's grace period (30 s on Kubernetes and Heroku). Default: `'25s'`.
   */
  shutdownTimeout?: Duration;
  /**
   * How long a server may be silent before others take its jobs. A shorter lease recovers from a crash sooner;
   * a longer one rides out longer network faults without running jobs twice. From `'250ms'` to `'1h'`.
   * Default: `'10s'`.
   */
  lease?: Duration;
  /**
   * A job goes to the dead set once this many crashes have singled it out: it ran alone, or the error came from it.
   * At 1, a job that is alone on a server that is killed goes too. Default: 3.
   */
  maxCrashes?: number;
  /**
   * Under the CLI, an event loop blocked for this long ends the process, so that its jobs are recovered. Keep it
   * above your longest synchronous job. Default: `'10m'`.
   */
  maxStall?: Duration;
  /** The most jobs that the dead set keeps, each at its full size. The oldest go first. Default: 100,000. */
  deadMaxJobs?: number;
  /** How long the dead set keeps a job. Default: `'180d'`. */
  deadTimeout?: Duration;
  /** Starts even if Redis's `maxmemory-policy` lets it evict jobs, which loses them. Default: `false`. */
  allowEviction?: boolean;
  /**
   * The module that defines the app and its workers, which job threads load: `import.meta.url`, say, or a path
   * from the working folder. Default: the CLI's `-r`.
   */
  require?: string | URL;
  /** Tells this server from others in lists of processes. Default: the name of the working folder. */
  tag?: string;
  /** More words to show beside it, such as a region or a release. Default: none. */
  labels?: readonly string[];
}

/** Flags win over these options, and these over the environment, and that over the config file. */
export interface YardmasterOptions extends ServerOptions {
  /** A URL or connection options. Default: `REDIS_URL`, else `redis://127.0.0.1:6379`. */
  redis?: RedisOption;
  /**
   * Goes in front of every key as it is, so end it with a separator: `'billing:'`. Apps that share a Redis need
   * one each, and Redis Cluster needs a hash tag: `'{billing}:'`. Sidekiq sees only keys that have no prefix.
   * Default: `YARDMASTER_PREFIX`, else none.
   */
  prefix?: string;
  /**
   * Which workers go to which queue. Those that no rule matches go to `default`. Every client and server needs
   * the same rules. Default: the config file's, else `{ alpha: 'urgency=high' }`.
   */
  queueRouting?: QueueRouting;
  /** Queues that routing may use beside the 22 standard ones. The config file's count too. Default: none. */
  extraQueues?: readonly string[];
  /** A YAML file of options. None is searched for. Default: `YARDMASTER_CONFIG`. */
  configFile?: string | URL;
  /**
   * Picks the config file's section.
   * Default: `APP_ENV`, `NODE_ENV`, `RAILS_ENV` or `RACK_ENV`, else `'development'`.
   */
  environment?: string;
  /** Your own logger, or `false` for none. Default: standard output, readable on a terminal and JSON otherwise. */
  logger?: Logger | false;
  /** Logs each job that succeeds as well, which slows very quick jobs down. Default: `false`. */
  verbose?: boolean;
  /**
   * Lets a worker defined again replace the earlier one, for development servers that reload modules. Leave it
   * off elsewhere, so that two workers with one name are an error. Default: `false`.
   */
  hotReload?: boolean;
  /**
   * The largest job that may be enqueued, in bytes of JSON. Large jobs hold up Redis for everyone, so pass an id
   * or a URL rather than raise this. Default: 8 MiB.
   */
  maxJobSize?: number;
  /** Retries for workers that do not set `retry`. 10 span about 4 hours, and 25 about 20 days. Default: 25. */
  maxRetries?: number;
}
