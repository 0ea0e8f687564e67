import type { Definition, TieMaker } from '../job/definition.js';
import { encode, tooLarge } from '../job/encode.js';
import { newJid } from '../job/jid.js';
import { AT_ONCE, type Timing } from './timing.js';

/** How some of a worker's jobs differ from the rest. */
export interface Overrides {
  queue?: string;
  retry?: number | boolean;
  timing?: Timing;
  context?: Record<string, unknown>;
  /** What a feature adds to the ties that the worker gives each job. */
  ties?: Record<string, unknown>;
  /** What a feature adds to each job's JSON. */
  fields?: Record<string, number>;
}

/** Lines of a failure's stack that are stored with the job. */
const BACKTRACE_LINES = 20;
/** What the times add, in bytes. */
const TIMES_SIZE = 64;

/** In characters. A larger job is turned into bytes at once, while Redis is still busy with the call before. */
const LARGEST_AS_TEXT = 1024;

/**
 * A job on its way to Redis. Its JSON is its template's opening, `rest`, and the times, which Redis adds.
 * V8 would take object literals that wait for a reply for long-lived, and collecting those is far slower.
 */
export class EncodedJob {
  /** In characters, or in bytes if it is large. */
  readonly size: number;

  constructor(
    readonly template: Template,
    readonly jid: string,
    readonly argsJson: string,
    readonly tiesJson: string | undefined,
    readonly rest = restOf(jid, argsJson, tiesJson),
  ) {
    this.size = template.opening.length + rest.length;
  }
}

function restOf(jid: string, argsJson: string, tiesJson: string | undefined): string | Buffer {
  const head = tiesJson ? `${jid}","ties":${tiesJson},"args":` : `${jid}","args":`;
  if (argsJson.length <= LARGEST_AS_TEXT) return head + argsJson;
  // Joining the strings first would copy the large one.
  const bytes = Buffer.allocUnsafe(Buffer.byteLength(head) + Buffer.byteLength(argsJson));
  bytes.write(argsJson, bytes.write(head));
  return bytes;
}

/** All that a worker's jobs have in common, encoded once. */
export class Template {
  readonly queue: string;
  readonly timing: Timing;
  readonly contextJson: string | undefined;
  /** The start of each job's JSON, up to its jid. */
  readonly opening: string;
  readonly #tiesJson: string | undefined;
  readonly #tiesFor: TieMaker | undefined;

  constructor(
    readonly worker: Definition,
    private readonly maxJobSize: number,
    private readonly overrides: Overrides = {},
  ) {
    const { queue, retry = worker.retry, timing = AT_ONCE, context, ties, fields = {} } = overrides;
    this.queue = queue ?? worker.queue;
    this.timing = timing;
    this.contextJson = context && encode(worker.name, 'context', context, maxJobSize);
    this.#tiesJson = ties && JSON.stringify(ties);
    this.#tiesFor = worker.tie?.({ retry, contextJson: this.contextJson, ties, fields });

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

  /** Whether their jobs start alike, and are due at the same time. */
  isLike({ opening, timing }: Template): boolean {
    return timing.ms === this.timing.ms && timing.kind === this.timing.kind && opening === this.opening;
  }

  /** The ties that its jobs get whatever their worker gives them. */
  get ownTies(): Readonly<Record<string, unknown>> {
    return this.overrides.ties ?? {};
  }

  encode(args: readonly unknown[], jid?: string): EncodedJob {
    return this.assemble(this.encodeArguments(args), jid, args);
  }

  /** Refuses arguments that would not arrive as they are. */
  encodeArguments(args: readonly unknown[]): string {
    return encode(this.worker.name, 'args', withoutTrailingUndefined(args), this.maxJobSize);
  }

  /** Makes a job of encoded arguments. A caller that still has them spares the worker's `tie` a parse. */
  assemble(argsJson: string, jid = newJid(), args?: readonly unknown[]): EncodedJob {
    const ties = this.#tiesFor?.(withoutTrailingUndefined(args ?? JSON.parse(argsJson)));
    const tiesJson = ties ? JSON.stringify({ ...ties, ...this.overrides.ties }) : this.#tiesJson;
    return this.#ensureFits(new EncodedJob(this, jid, argsJson, tiesJson));
  }

  /** The same job of the same worker, with this template's context. */
  adopt({ jid, argsJson, tiesJson, rest }: EncodedJob): EncodedJob {
    if (this.worker.tiesReadContext) return this.assemble(argsJson, jid);
    return this.#ensureFits(new EncodedJob(this, jid, argsJson, tiesJson, rest));
  }

  #ensureFits(job: EncodedJob): EncodedJob {
    const room = this.maxJobSize - TIMES_SIZE;
    // A character takes three bytes at most, so most jobs need no measuring.
    if (job.size * 3 > room && Buffer.byteLength(this.opening) + Buffer.byteLength(job.rest) > room)
      throw tooLarge(this.worker.name, this.maxJobSize);
    return job;
  }
}

function withoutTrailingUndefined(args: readonly unknown[]): readonly unknown[] {
  let length = args.length;
  while (length > 0 && args[length - 1] === undefined) length--;
  return length === args.length ? args : args.slice(0, length);
}
