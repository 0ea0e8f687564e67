import { newJid } from '../job/jid.js';
import type { Argument } from '../store/script.js';
import { deferred } from '../support/deferred.js';
import type { EncodedJob } from './template.js';

/** For each job that was dropped as a duplicate, the jid of the one that stands. */
export type Duplicates = ReadonlyMap<string, string>;

export const NO_DUPLICATES: Duplicates = new Map();

export function readDuplicates(reply: string): Duplicates {
  return reply === 'added' ? NO_DUPLICATES : new Map(Object.entries(JSON.parse(reply)));
}

/** The work that some jobs give Redis. A full load holds it for a few milliseconds, and for its last job. */
export class Load {
  #jobs = 0;
  #characters = 0;

  get isFull(): boolean {
    return this.#jobs >= 1000 || this.#characters >= 1024 * 1024;
  }

  add({ size, tiesJson }: EncodedJob): void {
    // Each tie takes several commands.
    this.#jobs += tiesJson ? 2 : 1;
    this.#characters += size;
  }
}

export function fitsOneCall(jobs: readonly EncodedJob[]): boolean {
  const load = new Load();
  for (const job of jobs) {
    if (load.isFull) return false;
    load.add(job);
  }
  return true;
}

/** Jobs in a row that differ only from their jid on. Redis gets what they share once, and the rest as lines. */
class Run {
  readonly #rests: EncodedJob['rest'][] = [];
  readonly #ties: string[] = [];

  constructor(private readonly first: EncodedJob) {}

  /** Cutting a job out of a run means reading it twice, which pays only if it is small. */
  takes({ template, rest, tiesJson }: EncodedJob): boolean {
    const { first } = this;
    const areSmall = typeof rest === 'string' && typeof first.rest === 'string';
    return areSmall && !tiesJson === !first.tiesJson && template.isLike(first.template);
  }

  add({ rest, tiesJson }: EncodedJob): void {
    this.#rests.push(rest);
    if (tiesJson) this.#ties.push(tiesJson);
  }

  appendTo(args: Argument[]): void {
    const { queue, timing, opening } = this.first.template;
    const rests = this.#rests.length > 1 ? this.#rests.join('\n') : this.first.rest;
    args.push(queue, timing.kind, timing.ms, opening, rests, this.#ties.join('\n'));
  }
}

/** The jobs that share one call to Redis. */
export class Parcel extends Load {
  readonly delivery = deferred<Duplicates>();
  /** It changes whenever the parcel does, so clones of a process share it only if they have the same jobs to send. */
  id = '';
  readonly #runs: Run[] = [];

  /** As many parcels as `jobs` fill. */
  static slice(jobs: readonly EncodedJob[]): Parcel[] {
    const parcels: Parcel[] = [];
    for (const job of jobs) {
      if (parcels.at(-1)?.isFull !== false) parcels.push(new Parcel());
      parcels.at(-1)?.add(job);
    }
    return parcels;
  }

  addAll(jobs: readonly EncodedJob[]): void {
    for (const job of jobs) this.add(job);
    this.id = newJid();
  }

  override add(job: EncodedJob): void {
    if (!this.#runs.at(-1)?.takes(job)) this.#runs.push(new Run(job));
    this.#runs.at(-1)?.add(job);
    super.add(job);
  }

  /** In the form that runs.lua reads. */
  appendTo(args: Argument[]): Argument[] {
    for (const run of this.#runs) run.appendTo(args);
    return args;
  }
}
