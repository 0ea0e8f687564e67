import type { WorkerInfo } from '../features/manifest/manifest.js';
import type { Runtime } from '../server/runtime.js';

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
}
