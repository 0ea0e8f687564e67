const PROBE_INTERVAL = 250;

/** Measures how late a timer fires. Node's own monitor misses a block that comes right after it is read. */
export class LoopLag {
  #worst = 0;
  #probedAt = 0;
  #timer: NodeJS.Timeout | undefined;

  start(): void {
    this.#probedAt = performance.now();
    this.#timer = setInterval(() => {
      this.#note();
      this.#probedAt = performance.now();
    }, PROBE_INTERVAL).unref();
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  /** The worst since the last call, in milliseconds. */
  take(): number {
    if (this.#timer) this.#note();
    const worst = this.#worst;
    this.#worst = 0;
    return Math.round(worst);
  }

  #note(): void {
    this.#worst = Math.max(this.#worst, performance.now() - this.#probedAt - PROBE_INTERVAL);
  }
}
