// A batch is opened, filled by ordinary enqueues, and sealed. Each of its jobs has a tie to it, through which the
// enqueue counts the job in (join.lua) and any way out of the system counts it out (progress.lua). Callbacks are
// stored with the batch, and the script that ends the last job enqueues them.
import type { Client } from '../../client/client.js';
import { type JobDescription, jobOf } from '../../client/description.js';
import { isAsync, isSource, JobStream, type Source } from '../../client/stream.js';
import type { EncodedJob, Template } from '../../client/template.js';
import { newJid } from '../../job/jid.js';
import { brand } from '../../support/brand.js';
import { YardmasterError } from '../../support/errors.js';
import { matching, options, Place, type Reader } from '../../support/options.js';
import { toError } from '../../support/thrown.js';
import { type BatchStore, CALLBACKS, type Callback, CREATOR_LEASE } from './store.js';

/** For `app.batch()`. Each callback is enqueued at most once, and sees the counts in `job.batch`. */
export interface BatchOptions {
  /** Any number of jobs made by `W.job()`. They start running while later ones are still being read. */
  jobs: Source<JobDescription>;
  /** Enqueued when every job has succeeded, even if that takes a retry from the dead set. */
  onSuccess?: JobDescription;
  /** Enqueued when every job has ended, in any way, so it always comes: the place for clean-up. */
  onComplete?: JobDescription;
  /** Enqueued when the first job fails for good. */
  onDeath?: JobDescription;
  /** Up to 500 characters, by which operators know the batch. Default: none. */
  description?: string;
}

/** What `app.batch()` resolves to. */
export interface Batch {
  /** For `app.admin.batch()` and `cancelBatch()`. Its jobs see it as `job.batch.id`. */
  readonly id: string;
}

/** `app.batch()` stopped part of the way. It has the `code` of its `cause`. */
export class BatchError extends YardmasterError {
  /** The batch, for `app.admin.cancelBatch()`. */
  readonly id: string;

  /** @internal */
  constructor(cause: Error, id: string) {
    const code = cause instanceof YardmasterError ? cause.code : 'ENQUEUE_FAILED';
    const state = `Batch ${id} is left unfinished, and any jobs that it has still run: see error.id.`;
    super(code, `${cause.message} (${state})`, { cause });
    this.id = id;
  }
}
brand(BatchError, 'BatchError');

const IN_BATCH: Place = Place.inCode('app.batch()');
const IN_ADD = Place.inCode('job.batch.add(): jobs');

const source: Reader<Source> = (value, place) =>
  isSource(value)
    ? value
    : place.expected('a list or other iterable of jobs made by SomeWorker.job(…)', value);

const description = matching(/^.{0,500}$/su, 'text of up to 500 characters');

/** Makes one app's batches, and adds to them. */
export class Batches {
  constructor(
    private readonly client: Client,
    readonly store: BatchStore,
  ) {}

  async create(given: unknown): Promise<Batch> {
    const job = jobOf(this.client);
    const shape = { jobs: source, onSuccess: job, onComplete: job, onDeath: job, description };
    const { jobs, ...read } = options(shape)(given, IN_BATCH);
    if (!jobs) IN_BATCH.refuse('needs jobs, such as jobs: ids.map((id) => ImportPart.job(id)).');

    const id = newJid();
    const callbacks = CALLBACKS.flatMap((on) => (read[on] ? encodeCallback(id, on, read[on]) : []));
    const building = this.client.include(() => this.#build(id, read.description ?? '', callbacks, jobs));
    // Closing the app waits for a list. A stream may never end.
    await (isAsync(jobs) ? building : this.client.track(building));
    return { id };
  }

  async add(id: string, jobs: unknown): Promise<void> {
    await this.client.include(() => this.#enlist(id, source(jobs, IN_ADD), IN_ADD));
  }

  async #build(id: string, description: string, callbacks: EncodedJob[], jobs: Source): Promise<void> {
    const { client, store } = this;
    const close = (action: 'seal' | 'abandon') =>
      client.step({ when: 'after', run: () => store.tend(id, action) });
    await client.step({ when: 'before', run: () => store.open(id, description) });
    // Only what operators see depends on these, so one that fails is left at that.
    const lease = setInterval(() => store.tend(id, 'extend').catch(() => {}), CREATOR_LEASE / 3).unref();
    try {
      if (callbacks.length > 0) await client.send(callbacks);
      await this.#enlist(id, jobs, IN_BATCH.at('jobs'));
      await close('seal');
    } catch (thrown) {
      // If Redis is away, the lease says the same a little later.
      await close('abandon').catch(() => {});
      throw new BatchError(toError(thrown), id);
    } finally {
      clearInterval(lease);
    }
  }

  #enlist(id: string, jobs: Source, place: Place): Promise<void> {
    const described = jobOf(this.client);
    const tied = new WeakMap<Template, Template>();
    const encode = (item: unknown, index: number): EncodedJob => {
      const job = described(item, place.at(index));
      const { template } = job;
      if (!tied.has(template)) tied.set(template, template.with({ ties: { batch: id } }));
      return job.encode(tied.get(template));
    };
    return new JobStream(this.client, encode).send(jobs);
  }
}

/** Its tie makes the enqueue store it with the batch, instead of in a queue. */
function encodeCallback(batch: string, on: Callback, job: JobDescription): EncodedJob {
  return job.encode(job.template.with({ ties: { callback: { batch, on, timing: job.template.timing } } }));
}
