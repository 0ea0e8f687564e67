import { isUtf8 } from 'node:buffer';
import { YardmasterError } from '../support/errors.js';
import { isRecord } from '../support/options.js';
import { activeJobArguments } from './active-job.js';
import { DEEPEST_LEVEL } from './encode.js';
import { replaceMembers, restoreBigIntegers, withoutLongValues } from './json-text.js';

/**
 * A job's JSON, in Sidekiq's format. Any client may have written it, so only the first three fields are
 * checked here, and readers of the others allow for any type.
 */
export interface Payload {
  class: string;
  args: unknown[];
  jid: string;
  [field: string]: unknown;
}

/** A job's jid, and the JSON of its ties: what features keep for it in Redis, such as a lock. */
export type Tied = [jid: string, ties: string];

/** New values for some fields. `undefined` removes one. */
export type Edits = Record<string, string | number | boolean | Date | object | undefined>;

/** In bytes. Parsed, JSON can take thirty times its size. */
export const LARGE_JOB = 64 * 1024;

/** A job as it was read from Redis. Edits go through its text, so `args` and unknown fields keep their bytes. */
export class StoredJob {
  #unwrapped: unknown[] | undefined;

  constructor(
    readonly json: string,
    readonly fields: Payload,
    /** Whether long fields may be missing: see `skim`. */
    readonly isSkimmed = false,
  ) {}

  /** Returns an error, which says nothing of the content, for an entry that is no job. */
  static parse(bytes: Buffer): StoredJob | YardmasterError {
    return StoredJob.#read(bytes, false);
  }

  /**
   * The same, for a reader that does not run the job, and must not run out of memory on it. A very long field, such as
   * `args`, reads as empty. Edits keep it.
   */
  static skim(bytes: Buffer): StoredJob | YardmasterError {
    return StoredJob.#read(bytes, bytes.length > LARGE_JOB);
  }

  static #read(bytes: Buffer, isSkimmed: boolean): StoredJob | YardmasterError {
    const json = bytes.toString();
    if (json.includes('\ufffd') && !isUtf8(bytes)) return invalid('is not UTF-8');
    let fields: unknown;
    try {
      fields = JSON.parse(isSkimmed ? withoutLongValues(json, LARGE_JOB, DEEPEST_LEVEL) : json);
    } catch {
      return invalid('is not JSON');
    }
    if (!isRecord(fields)) return invalid('is not a JSON object');
    if (typeof fields.class !== 'string' || !fields.class) return invalid('has no "class"');
    if (typeof fields.jid !== 'string' || !fields.jid) return invalid('has no "jid"');
    if (!Array.isArray(fields.args)) return invalid('has no list of "args"');

    const oddities = survey(fields.args, 2);
    if (oddities & TOO_DEEP) return invalid(`is nested more than ${DEEPEST_LEVEL} levels deep`);
    if (oddities & ROUNDED) restoreBigIntegers(json, { args: fields.args });
    return new StoredJob(json, fields as Payload, isSkimmed);
  }

  /** The name that the job was enqueued under. ActiveJob puts one wrapper class around all of its jobs. */
  get workerName(): string {
    const { wrapped } = this.fields;
    return typeof wrapped === 'string' ? wrapped : this.fields.class;
  }

  get args(): unknown[] {
    const { wrapped, args } = this.fields;
    if (typeof wrapped !== 'string') return args;
    this.#unwrapped ??= activeJobArguments(args);
    return this.#unwrapped;
  }

  get tied(): Tied | undefined {
    const { jid, ties } = this.fields;
    if (!isRecord(ties) || survey(ties, 2) & TOO_DEEP) return undefined;
    return [jid.toWellFormed(), JSON.stringify(ties)];
  }

  tie(name: string): unknown {
    const { ties } = this.fields;
    return isRecord(ties) ? ties[name] : undefined;
  }

  /** Sidekiq's `retry_count` is absent at first, and 0 after one failure. */
  get failures(): number {
    const count = this.fields.retry_count;
    return Number.isSafeInteger(count) ? Math.max(0, (count as number) + 1) : 0;
  }

  integer(field: string): number | undefined {
    const value = this.fields[field];
    return Number.isSafeInteger(value) ? (value as number) : undefined;
  }

  text(field: string): string | undefined {
    const value = this.fields[field];
    return typeof value === 'string' && value ? value : undefined;
  }

  /** In milliseconds. Sidekiq 8 writes those, and earlier versions seconds. */
  time(field: string): number | undefined {
    const value = this.fields[field];
    if (typeof value !== 'number') return undefined;
    return value > 1e11 ? value : value * 1000;
  }

  /** The job's JSON with some fields changed. */
  with(changes: Edits): string {
    const texts: Record<string, string | undefined> = {};
    for (const field in changes) {
      const value = changes[field];
      // Seconds with a fraction are the one form of time that every version of Sidekiq reads correctly.
      texts[field] = value instanceof Date ? (value.getTime() / 1000).toFixed(3) : JSON.stringify(value);
    }
    return replaceMembers(this.json, texts);
  }
}

const ROUNDED = 1;
const TOO_DEEP = 2;

function survey(value: unknown, level: number): number {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER ? ROUNDED : 0;
  if (typeof value !== 'object' || value === null) return 0;
  if (level > DEEPEST_LEVEL) return TOO_DEEP;
  let oddities = 0;
  if (Array.isArray(value)) for (const item of value) oddities |= survey(item, level + 1);
  else for (const key in value) oddities |= survey((value as Record<string, unknown>)[key], level + 1);
  return oddities;
}

function invalid(problem: string): YardmasterError {
  return new YardmasterError(
    'INVALID_JOB',
    `An entry in Redis ${problem}, so it went to the dead set as it was.`,
  );
}
