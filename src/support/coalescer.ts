/** Milliseconds between two values. */
const INTERVAL = 100;

/** Passes on the latest of a stream of values, at most ten times a second. */
export class Coalescer {
  #unsent: string | undefined;
  #nextAt = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly send: (value: string) => void) {}

  /** It reads the clock too, since the caller may be a loop that lets no timer fire. */
  push(value: string): void {
    this.#unsent = value;
    const wait = this.#nextAt - performance.now();
    if (wait <= 0) this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), wait).unref();
  }

  flush(): void {
    const value = this.#unsent;
    if (value === undefined) return;
    clearTimeout(this.#timer);
    this.#timer = this.#unsent = undefined;
    this.#nextAt = performance.now() + INTERVAL;
    this.send(value);
  }
}
