/** A running server, from `app.start()`. */
export interface Server {
  /** Its name in Redis and in logs: `host:pid:nonce`. */
  readonly identity: string;
  /** Stops taking jobs, for good. Running jobs go on. Call it early in a deploy, and `stop()` late. */
  quiet(): Promise<void>;
  /**
   * Goes quiet and waits up to `shutdownTimeout` for running jobs. Then it aborts their signals and returns
   * them to the heads of their queues, which counts as neither a failure nor a crash.
   */
  stop(): Promise<void>;
}
