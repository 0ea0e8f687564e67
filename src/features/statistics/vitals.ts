import type { Urgency } from '../../routing/attributes.js';
import type { Extension, ExtensionFactory, Host } from '../../server/extension.js';
import { beatInterval } from '../../server/heartbeat.js';
import { formatDuration } from '../../support/duration.js';
import { Recorder } from './recorder.js';
import type { Tally } from './tally.js';

/** In heartbeats: at the usual lease, 2 s, 5 s and a minute. */
const [TURN_OVERDUE, BEAT_OVERDUE, WEDGED] = [1, 2.5, 30];

export interface Health {
  /** False only for what a restart may cure, which an outage of Redis is not. */
  readonly isLive: boolean;
  /** Why it is not fetching jobs. Empty if it is, or would be with a free processor. */
  readonly obstacles: readonly string[];
}

/** A server, in this process or in a cluster's child. What it returns is plain data. */
export interface Source {
  health(): Health;
  read(): Reading;
}

export interface Reading {
  readonly series: readonly Series[];
  readonly capsules: readonly {
    readonly name: string;
    readonly concurrency: number;
    readonly busy: number;
    readonly overrunning: number;
  }[];
}

/** The attempts of one worker's jobs from one queue, since the server started. */
export interface Series {
  readonly worker: string;
  readonly queue: string;
  readonly urgency: Urgency;
  readonly featureCategory: string;
  readonly tally: Tally;
}

export const vitalSigns: ExtensionFactory = (host) => new Vitals(host);

/** Judges a server by its heartbeats, which show that Redis answers, and by its capsules' turns. */
export class Vitals implements Extension, Source {
  readonly #interval: number;
  #beatAt = -Infinity;
  /** The start of the present unbroken run of heartbeats. */
  #inTouchSince = 0;

  constructor(private readonly host: Host) {
    this.#interval = beatInterval(host.context.settings.lease);
  }

  beat(): void {
    const now = performance.now();
    if (now - this.#beatAt > BEAT_OVERDUE * this.#interval) this.#inTouchSince = now;
    this.#beatAt = now;
  }

  health(): Health {
    const now = performance.now();
    const silence = now - this.#beatAt;
    const { overruns } = this.host.context;
    if (overruns.isFull)
      return { isLive: false, obstacles: [`${overruns.size} jobs that were aborted are still running.`] };
    if (this.host.isQuiet) return { isLive: true, obstacles: ['It is quiet, and takes no more jobs.'] };
    if (silence > BEAT_OVERDUE * this.#interval)
      return {
        isLive: true,
        obstacles: [`It has had no heartbeat from Redis for ${formatDuration(silence)}.`],
      };

    const stuck = this.host.capsules
      .map(({ name, fetch }) => ({ name, wait: now - (fetch.unansweredSince ?? now) }))
      .filter(({ wait }) => wait > TURN_OVERDUE * this.#interval);
    return {
      isLive: stuck.every(({ wait }) => Math.min(wait, now - this.#inTouchSince) < WEDGED * this.#interval),
      obstacles: stuck.map(
        ({ name, wait }) => `Capsule ${name} has been unable to fetch for ${formatDuration(wait)}.`,
      ),
    };
  }

  read(): Reading {
    const { context, capsules } = this.host;
    const cells = context.observers.flatMap((observer) =>
      observer instanceof Recorder ? observer.cells : [],
    );
    return {
      series: cells.map(({ queue, tally, worker: { name, attributes } }) => ({
        worker: name,
        queue,
        urgency: attributes.urgency,
        featureCategory: attributes.featureCategory ?? '',
        tally: Array.from(tally),
      })),
      capsules: capsules.map(({ name, concurrency, manager }) => ({
        name,
        concurrency,
        busy: manager.busy.size,
        overrunning: [...context.overruns.all].filter(({ task }) => task.ticket.claim.capsule === name)
          .length,
      })),
    };
  }
}
