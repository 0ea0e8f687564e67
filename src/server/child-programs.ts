// A signal to the whole process group, as from systemd or Ctrl-C, also ends the programs that jobs are waiting for.
// Those jobs then throw, but it is the stop that has cut them short.
import type { ChildProcess } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import { constants } from 'node:os';
import { deferred } from '../support/deferred.js';
import { SECOND } from '../support/duration.js';
import { within } from '../support/sleeper.js';

const STOP_SIGNALS = ['SIGTERM', 'SIGINT', 'SIGHUP'] as const;
/** A shell reports a signal as 128 and its number. */
const STOP_ENDINGS = new Set<unknown>(STOP_SIGNALS.flatMap((name) => [name, 128 + constants.signals[name]]));
/** How long after a program the server itself may hear of the same signal. */
const SIGNAL_DELAY = SECOND / 4;
/** Enough for the event loop to handle a signal that has arrived. */
const SHORTEST_WAIT = 10;

/** A program that did not succeed. */
export interface ProgramFailure {
  /** From `Date.now()`, which threads share. */
  readonly at: number;
  readonly wasSignalled: boolean;
}

let latest: ProgramFailure | undefined;
let isWatching = false;

/** Follows the programs that this thread starts from now on. */
export function watchPrograms(): void {
  if (isWatching) return;
  isWatching = true;
  subscribe('child_process', (message) => {
    (message as { process: ChildProcess }).process.once('exit', (code, signal) => {
      if (code !== 0) latest = { at: Date.now(), wasSignalled: STOP_ENDINGS.has(signal ?? code) };
    });
  });
}

/** The latest failure of a program on this thread. Only `thrown` tells of one that was started synchronously. */
export function programFailure(thrown: unknown): ProgramFailure | undefined {
  try {
    const { signal, status, pid } = {
      ...((thrown as Error).cause as object),
      ...(thrown as object),
    } as Record<string, unknown>;
    const wasSignalled = STOP_ENDINGS.has(signal ?? status);
    if (wasSignalled || (pid && status)) return { at: Date.now(), wasSignalled };
  } catch {
    // Anything can be thrown.
  }
  return latest;
}

/** Knows when a server was asked to stop. */
export class StopRequest {
  readonly #made = deferred();
  #madeAt = Infinity;

  make(): void {
    this.#madeAt = Date.now();
    this.#made.resolve();
  }

  /** Whether it is what made a program fail, during a run that has lasted `runTime`. */
  async hasEnded({ at, wasSignalled }: ProgramFailure, runTime: number): Promise<boolean> {
    if (at < Date.now() - Math.ceil(runTime)) return false;
    const wait = wasSignalled ? at + SIGNAL_DELAY - Date.now() : 0;
    await within(Math.max(wait, SHORTEST_WAIT), this.#made.promise);
    return at >= this.#madeAt - SIGNAL_DELAY;
  }
}
