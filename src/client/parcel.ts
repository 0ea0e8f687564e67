import type { Argument } from '../store/script.js';
import { deferred } from '../support/deferred.js';
import type { EncodedJob } from './template.js';

/** For each job that was dropped as a duplicate, the jid of the one that stands. */
export type Duplicates = ReadonlyMap<string, string>;

/** One call holds Redis for about a millisecond, unless a single all-or-none group is larger. */
export function fillsACall(jobs: number, characters: number): boolean {
  return jobs >= 1000 || characters >= 1024 * 1024;
}

/** The jobs that share one call to Redis. */
export class Parcel {
  readonly delivery = deferred<Duplicates>();
  /** Runs of jobs whose JSON starts alike, so that the start is sent once. */
  readonly #runsByDestination = new Map<string, EncodedJob[][]>();
  #latestRun: EncodedJob[] = [];
  #jobs = 0;
  #characters = 0;

  get isFull(): boolean {
    return fillsACall(this.#jobs, this.#characters);
  }

  add(job: EncodedJob): void {
    if (this.#latestRun[0]?.template !== job.template) this.#latestRun = this.#runFor(job);
    this.#latestRun.push(job);
    this.#jobs++;
    this.#characters += job.size;
  }

  /** In the form that enqueue.lua reads. */
  appendTo(args: Argument[]): Argument[] {
    for (const runs of this.#runsByDestination.values()) {
      const { queue, timing } = (runs[0] as [EncodedJob])[0].template;
      args.push(queue, timing.kind, timing.ms, runs.length);
      for (const run of runs) {
        const [{ template, tiesJson }] = run as [EncodedJob];
        args.push(template.opening, run.length, tiesJson ? 1 : 0);
        for (const job of run)
          if (job.tiesJson) args.push(job.rest, job.tiesJson);
          else args.push(job.rest);
      }
    }
    return args;
  }

  #runFor({ template, tiesJson }: EncodedJob): EncodedJob[] {
    const runs = this.#runsByDestination.get(template.destination) ?? [];
    this.#runsByDestination.set(template.destination, runs);
    const last = runs.at(-1)?.[0];
    if (last?.template.opening !== template.opening || !last.tiesJson !== !tiesJson) runs.push([]);
    return runs.at(-1) as EncodedJob[];
  }
}
