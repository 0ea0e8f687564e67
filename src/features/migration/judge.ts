import { replaceInPlace } from '../../job/json-text.js';
import { StoredJob } from '../../job/payload.js';
import { DEFAULT_QUEUE } from '../../routing/queues.js';
import type { Selector } from '../../routing/selector.js';
import type { WorkerInfo } from '../manifest/manifest.js';

export type Verdict =
  | { readonly kind: 'stays' | 'invalid' }
  | { readonly kind: 'unknown'; readonly worker: string }
  | { readonly kind: 'moves'; readonly from: string; readonly to: string; readonly json: string };

/** Narrows a migration to some workers, or to jobs that are now on some queues. */
export interface Scope {
  readonly select?: Selector;
  readonly from?: readonly string[];
}

export const STAYS: Verdict = { kind: 'stays' };

/** Decides where each job belongs. */
export interface Judge {
  covers(queue: string): boolean;
  /** `queue` is where a queued or waiting job is. A scheduled or retrying one goes by its own field. */
  verdict(bytes: Buffer, queue?: string): Verdict;
}

/** Sends each job to its worker's queue, unless `isKept` says that it is where an operator wants it. */
export class RoutingJudge implements Judge {
  /** The covered queues in which it has met a job. */
  readonly queuesMet = new Set<string>();
  /** By name and alias. A worker that is known but not selected has no queue here. */
  readonly #queues = new Map<string, string | undefined>();

  constructor(
    workers: readonly WorkerInfo[],
    private readonly scope: Scope,
    private readonly isKept: (job: StoredJob, queue: string) => boolean,
  ) {
    for (const { name, aliases, attributes, queue } of workers) {
      const isSelected = scope.select?.matches(attributes) ?? true;
      for (const each of [name, ...aliases]) this.#queues.set(each, isSelected ? queue : undefined);
    }
  }

  covers(queue: string): boolean {
    return this.scope.from?.includes(queue) ?? true;
  }

  verdict(bytes: Buffer, queue?: string): Verdict {
    const job = StoredJob.parse(bytes);
    if (!(job instanceof StoredJob)) return { kind: 'invalid' };
    const from = queue ?? job.text('queue') ?? DEFAULT_QUEUE;
    if (!this.covers(from)) return STAYS;
    this.queuesMet.add(from);
    if (!this.#queues.has(job.workerName)) return { kind: 'unknown', worker: job.workerName };

    const to = this.#queues.get(job.workerName) ?? from;
    if (to === from || this.isKept(job, from)) return STAYS;
    return { kind: 'moves', from, to, json: replaceInPlace(job.json, 'queue', JSON.stringify(to)) };
  }
}
