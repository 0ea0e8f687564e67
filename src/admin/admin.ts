import type { WorkerInfo } from '../features/manifest/manifest.js';
import type { Runtime } from '../server/runtime.js';
import type { CatalogEntry } from './catalog.js';
import type { MigrateOptions, Migration } from './migrate.js';
import type { Routes, RoutesOptions } from './routes.js';

/**
 * What operators can read and do, as `app.admin`. Results are plain JSON. Each method loads its code when it
 * is first called, so an app that never uses one pays nothing for it.
 */
export class Admin {
  readonly #runtime: Runtime;

  /** @internal */
  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /**
   * This app's workers, by name. If it defines none, those that the live servers have published, or the
   * last server to stop within a week.
   */
  async workers(): Promise<WorkerInfo[]> {
    return (await import('./workers.js')).workers(this.#runtime);
  }

  /** Each worker's queue and the rule that sent it there, with warnings about likely mistakes. */
  async routes(options: RoutesOptions = {}): Promise<Routes> {
    return (await import('./routes.js')).routes(this.#runtime, options);
  }

  /** The entries of all_queues.yml: the fixed queues, and this app's workers that have a queue of their own. */
  async catalog(): Promise<CatalogEntry[]> {
    return (await import('./catalog.js')).catalog(this.#runtime);
  }

  /**
   * Moves queued, scheduled and retrying jobs to the queues that `workers()` gives their workers, in order.
   * It is safe beside running servers, and can be interrupted or killed at any moment.
   */
  async migrate(options: MigrateOptions = {}): Promise<Migration> {
    return (await import('./migrate.js')).migrate(this.#runtime, options);
  }
}
