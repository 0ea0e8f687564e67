/** The pause in a background loop: `while (await sleeper.sleep(ms))`. */
export class Sleeper {
  #isStopped = false;
  #wasWoken = false;
  #interrupt: (() => void) | undefined;

  constructor(private readonly options = { holdsProcess: true }) {}

  /** Resolves to false once stopped. */
  async sleep(ms: number): Promise<boolean> {
    if (!this.#isStopped && !this.#wasWoken && ms > 0) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.#interrupt = resolve;
        timer = setTimeout(resolve, ms);
        if (!this.options.holdsProcess) timer.unref();
      });
      clearTimeout(timer);
    }
    this.#wasWoken = false;
    return !this.#isStopped;
  }

  /** Ends this sleep, or the next one if the loop is at work. */
  wake(): void {
    this.#wasWoken = true;
    this.#interrupt?.();
  }

  stop(): void {
    this.#isStopped = true;
    this.wake();
  }
}

/** Waits for `work`, but no longer than `ms`. Resolves to whether it ended in time. */
export async function within(ms: number, work: Promise<unknown>): Promise<boolean> {
  const sleeper = new Sleeper();
  const stop = () => sleeper.stop();
  work.then(stop, stop);
  return !(await sleeper.sleep(Math.max(ms, 1)));
}
