import { FEATURE_JOB_OPTIONS, type FeatureJobOptions, storeFeatureOptions } from '../features/job-options.js';
import { type Definition, retryLimit } from '../job/definition.js';
import { encode, tooLarge } from '../job/encode.js';
import { newJid } from '../job/jid.js';
import { queueName } from '../routing/queues.js';
import { type Duration, duration } from '../support/duration.js';
import { isRecord, options, type Place, type Read, type Reader } from '../support/options.js';

/** Options for some of a worker's jobs, given to `set()`. */
export interface JobOptions extends FeatureJobOptions {
  /** Uses this queue instead of the routed one, for retries too. */
  queue?: string;
  /** Overrides the worker's `retry`. */
  retry?: number | boolean;
  /** Runs the job after this long, by Redis's clock. */
  delay?: Duration;
  /** Runs the job at this time, by Redis's clock, or at once if it has passed. */
  at?: Date;
  /** JSON values that the job sees as `job.context`. */
  context?: Record<string, unknown>;
}

export interface Timing {
  readonly kind: 'in' | 'at';
  readonly ms: number;
}

interface Overrides {
  queue?: string;
  retry?: number | boolean;
  timing?: Timing;
  context?: Record<string, unknown>;
  /** What a feature adds to the ties that the worker gives each job. */
  ties?: Record<string, unknown>;
  /** What a feature adds to each job's JSON. */
  fields?: Record<string, number>;
}

/** A job on its way to Redis. Its JSON is its template's opening, `rest`, and the times, which Redis adds. */
export interface EncodedJob {
  readonly template: Template;
  readonly jid: string;
  readonly argsJson: string;
  readonly tiesJson: string | undefined;
  readonly rest: string;
  /** In characters. */
  readonly size: number;
}

const AT_ONCE: Timing = { kind: 'in', ms: 0 };
/** Lines of a failure's stack that are stored with the job. */
const BACKTRACE_LINES = 20;
/** What the times add, in bytes. */
const TIMES_SIZE = 64;

export const after: Reader<Timing> = (value, place) => ({ kind: 'in', ms: duration(value, place) });

export const at: Reader<Timing> = (value, place) =>
  value instanceof Date && !Number.isNaN(value.getTime())
    ? { kind: 'at', ms: value.getTime() }
    : place.expected("a valid Date, such as new Date('2030-01-31T09:00:00Z')", value);

const context: Reader<Record<string, unknown>> = (value, place) =>
  isRecord(value) ? value : place.expected('an object', value);

export const jobOptions = {
  queue: queueName,
  retry: retryLimit,
  delay: after,
  at,
  context,
  ...FEATURE_JOB_OPTIONS,
};

export function readJobOptions(given: unknown, place: Place): Overrides {
  return toOverrides(options(jobOptions)(given, place), place);
}

export function toOverrides(read: Read<typeof jobOptions>, place: Place): Overrides {
  const { delay, at, ...rest } = storeFeatureOptions(read);
  if (delay && at) place.refuse('has both delay and at. Keep one.');
  return delay || at ? { ...rest, timing: delay ?? at } : rest;
}

/** All that a worker's jobs have in common, encoded once. */
export class Template {
  readonly queue: string;
  readonly timing: Timing;
  /** The same for jobs that go to the same place at the same time. */
  readonly destination: string;
  readonly contextJson: string | undefined;
  /** The start of each job's JSON, up to its jid. */
  readonly opening: string;
  readonly #tiesJson: string | undefined;

  constructor(
    readonly worker: Definition,
    private readonly maxJobSize: number,
    private readonly overrides: Overrides = {},
  ) {
    const { queue, retry = worker.retry, timing = AT_ONCE, context, ties, fields = {} } = overrides;
    this.queue = queue ?? worker.queue;
    this.timing = timing;
    this.destination = `${this.queue} ${timing.kind} ${timing.ms}`;
    this.contextJson = context && encode(worker.name, 'context', context, maxJobSize);
    this.#tiesJson = ties && JSON.stringify(ties);

    // Names of workers and queues have no character that needs escaping.
    const identity = `"class":"${worker.name}","queue":"${this.queue}"`;
    const routed = worker.routed && queue === undefined ? ',"routed":true' : '';
    let extras = this.contextJson && this.contextJson !== '{}' ? `,"context":${this.contextJson}` : '';
    for (const name in fields) extras += `,"${name}":${fields[name]}`;
    this.opening = `{${identity}${routed},"retry":${retry},"backtrace":${BACKTRACE_LINES}${extras},"jid":"`;
  }

  with(overrides: Overrides): Template {
    const { ties, fields } = this.overrides;
    const merged = { ...this.overrides, ...overrides };
    if (ties) merged.ties = { ...ties, ...overrides.ties };
    if (fields) merged.fields = { ...fields, ...overrides.fields };
    return new Template(this.worker, this.maxJobSize, merged);
  }

  /** The ties that its jobs get whatever their worker gives them. */
  get ownTies(): Readonly<Record<string, unknown>> {
    return this.overrides.ties ?? {};
  }

  encodeArguments(args: readonly unknown[]): string {
    return encode(this.worker.name, 'args', withoutTrailingUndefined(args), this.maxJobSize);
  }

  encode(args: readonly unknown[], jid = newJid()): EncodedJob {
    const { tie } = this.worker;
    const argsJson = this.encodeArguments(args);
    const tiesJson = tie
      ? JSON.stringify({ ...tie(withoutTrailingUndefined(args), this.overrides), ...this.overrides.ties })
      : this.#tiesJson;
    const rest = tiesJson ? `${jid}","ties":${tiesJson},"args":${argsJson}` : `${jid}","args":${argsJson}`;
    return { template: this, jid, argsJson, tiesJson, rest, size: this.#measure(rest) };
  }

  /** The same job of the same worker, with this template's options. */
  adopt(job: EncodedJob): EncodedJob {
    return { ...job, template: this, size: this.#measure(job.rest) };
  }

  #measure(rest: string): number {
    const size = this.opening.length + rest.length;
    // A character takes three bytes at most, so most jobs need no measuring.
    const room = this.maxJobSize - TIMES_SIZE;
    if (size * 3 > room && Buffer.byteLength(this.opening + rest) > room)
      throw tooLarge(this.worker.name, this.maxJobSize);
    return size;
  }
}

function withoutTrailingUndefined(args: readonly unknown[]): readonly unknown[] {
  let length = args.length;
  while (length > 0 && args[length - 1] === undefined) length--;
  return length === args.length ? args : args.slice(0, length);
}
