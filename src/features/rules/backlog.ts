// The jobs that are in Redis already when a rule is made. Servers apply a rule to each job that they claim,
// so no guarantee rests on this, but they may not reach these for a long time.
import { setTimeout as sleep } from 'node:timers/promises';
import { StoredJob } from '../../job/payload.js';
import { DEFAULT_QUEUE } from '../../routing/queues.js';
import type { Connection } from '../../store/connection.js';
import { editLines, scanLines } from '../gates/lines.js';
import { type Judge, STAYS } from '../migration/judge.js';
import { LOCK_RETRY_INTERVAL, Lock } from '../migration/lock.js';
import { Pass } from '../migration/pass.js';
import { findQueues, queueOf } from '../migration/queues.js';
import { scanList, scanSet } from '../migration/scan.js';
import { type JobState, Moves } from '../migration/tally.js';
import type { Terms } from './rule.js';
import { rerouted } from './ruling.js';
import { Scope } from './scope.js';
import type { Survey } from './survey.js';

const MOST_SAMPLES = 5;
/** A server may park a job that it had claimed just before the rule was made. */
const BINDING_TIME = 100;

export interface Census {
  /** The jobs that the rule would cover now. While servers are at work, some may be counted twice or missed. */
  readonly total: number;
  /** `waiting` is at a gate: held, throttled or limited. */
  readonly jobs: Record<JobState, number>;
  readonly samples: { jid: string; worker: string; queue: string; state: JobState }[];
}

export class Backlog {
  readonly #scope: Scope;

  /** `queues` are looked at even if Sidekiq's list lacks them. */
  constructor(
    private readonly connection: Connection,
    private readonly survey: Survey,
    private readonly queues: readonly string[],
    terms: Terms,
  ) {
    this.#scope = new Scope(terms);
  }

  async count(): Promise<Census> {
    const { connection } = this;
    const jobs = { queued: 0, waiting: 0, scheduled: 0, retrying: 0 };
    const samples: Census['samples'] = [];
    const see = (state: JobState, bytes: Buffer, at?: string) => {
      const job = this.#covered(bytes);
      const queue = at ?? job?.text('queue') ?? DEFAULT_QUEUE;
      if (!job || !this.#scope.coversQueue(queue)) return;
      jobs[state]++;
      if (samples.length < MOST_SAMPLES)
        samples.push({ jid: job.fields.jid, worker: job.workerName, queue, state });
    };

    for (const list of (await findQueues(connection, this.queues)).filled) {
      const queue = queueOf(list);
      if (!this.#scope.coversQueue(queue)) continue;
      for await (const slice of scanList(connection, list))
        for (const bytes of slice) see('queued', bytes, queue);
    }
    for await (const slice of this.#lines())
      for (const { bytes, queue } of slice) see('waiting', bytes, queue);
    for (const state of ['scheduled', 'retrying'] as const)
      for await (const slice of scanSet(connection, state)) for (const bytes of slice) see(state, bytes);
    return { total: Object.values(jobs).reduce((sum, count) => sum + count), jobs, samples };
  }

  /** Drops the jobs that wait at gates, which may never open. Resolves to how many. */
  async drop(): Promise<number> {
    await sleep(BINDING_TIME);
    let dropped = 0;
    for await (const slice of this.#lines()) {
      const edits = slice.flatMap((job) => {
        const stored = this.#covered(job.bytes);
        return stored ? { job, tied: stored.tied } : [];
      });
      dropped += (await editLines(this.connection, edits)).length;
    }
    return dropped;
  }

  /** Moves the queued and waiting jobs, since their queue's servers may be swamped or gone. Resolves to how many. */
  async reroute(id: string): Promise<number> {
    const judge: Judge = {
      covers: (queue) => this.#scope.coversQueue(queue),
      verdict: (bytes, from = '') => {
        const job = this.#covered(bytes);
        const rule = job && this.survey.rulingOn(from, job);
        if (!job || rule?.id !== id || !rule.to) return STAYS;
        return { kind: 'moves', from, to: rule.to, json: rerouted(rule, job) };
      },
    };
    const options = { connection: this.connection, judge, queues: this.queues, moves: new Moves() };
    while (!(await Lock.hold(this.connection, (lock) => new Pass(options, lock).moveDueJobs())))
      await sleep(LOCK_RETRY_INTERVAL);
    return options.moves.total;
  }

  #lines(): ReturnType<typeof scanLines> {
    return scanLines(this.connection, (queue) => this.#scope.coversQueue(queue));
  }

  #covered(bytes: Buffer): StoredJob | undefined {
    const job = StoredJob.parse(bytes);
    return job instanceof StoredJob && this.survey.covers(this.#scope, job) ? job : undefined;
  }
}
