import { Scope, textAt } from '../../features/rules/scope.js';
import { Entry, INVALID_JID, type Slice } from '../../features/shelves/slice.js';
import { placeholder } from '../../job/definition.js';
import type { StoredJob } from '../../job/payload.js';
import { storedError } from '../../job/stored-error.js';
import type { Runtime } from '../../server/runtime.js';
import { isMaskedAt, someVisibleText } from '../../support/mask.js';
import { maskText } from '../../support/secrets.js';
import { type ErrorSummary, mapTexts } from '../../support/thrown.js';
import { exactFields } from '../jobs/fields.js';
import { type KnownWorkers, knownWorkers } from '../workers.js';
import { failureOf } from './failure.js';
import type { Filter } from './filter.js';

const MOST_REMEMBERED_WORKERS = 10_000;

/** Decides which entries a filter is about. Selectors and arguments mean what they do in a rule. */
export class Matcher {
  readonly #scope: Scope;
  readonly #context: [path: string[], value: string][];
  readonly #clues: RegExp[];
  readonly #hasText: ((text: string) => boolean) | undefined;
  readonly #hasError: ((text: string) => boolean) | undefined;
  readonly #coveredWorkers = new Map<string, boolean>();

  constructor(
    private readonly filter: Filter,
    readonly known: KnownWorkers,
  ) {
    const { jid, selector, args = {}, context = {}, text, error } = filter;
    this.#scope = new Scope({ selector: selector?.text ?? '*', args });
    this.#context = Object.entries(context).map(([path, value]) => [path.split('.'), value]);
    this.#hasText = text ? containing(text) : undefined;
    this.#hasError = error ? containing(error) : undefined;
    // An error's class and message are two fields, and a made-up jid is not in the text at all.
    const parts = [text, error].flatMap((value) => value?.split(/[: ]/) ?? []);
    const values = [
      jid?.startsWith(INVALID_JID) ? '' : jid,
      ...Object.values(args),
      ...Object.values(context),
    ];
    this.#clues = [...values, ...parts].flatMap((value) => (value ? clueFor(value) : []));
  }

  /** Fetches the workers only if the filter needs them. */
  static async for(runtime: Runtime, filter: Filter): Promise<Matcher> {
    return new Matcher(filter, filter.worker || filter.selector ? await knownWorkers(runtime) : new Map());
  }

  *matchesIn(slice: Slice): Generator<Entry> {
    for (let at = 0; at < slice.members.length; at++) {
      if (this.#clues.length > 0 && !this.#mayMatch(slice.bytes(at).toString())) continue;
      const entry = new Entry(slice, at);
      if (this.#matches(entry)) yield entry;
    }
  }

  #mayMatch(json: string): boolean {
    return this.#clues.every((clue) => clue.test(json));
  }

  #matches(entry: Entry): boolean {
    const { jid, queue, batch, invalid, failure } = this.filter;
    if (jid !== undefined && entry.jid !== jid) return false;
    if (queue !== undefined && entry.queue !== queue) return false;
    if (batch !== undefined && entry.job?.tie('batch') !== batch) return false;
    if (invalid !== undefined && invalid === Boolean(entry.job)) return false;
    if (!(entry.job ? this.#matchesJob(entry.job) : this.#matchesInvalid(entry.bytes))) return false;
    return failure === undefined || failureOf(entry.job).id === failure;
  }

  #matchesJob(job: StoredJob): boolean {
    if (!this.#coversWorker(job.workerName) || !this.#scope.coversArgs(job.args)) return false;
    if (this.#scope.args.some(([path]) => isMaskedAt(job.args, path))) return false;
    if (this.#hasError && !errorTexts(job).some(this.#hasError)) return false;
    if (!this.#hasText && this.#context.length === 0) return true;
    const { jid, context } = exactFields(job);
    if (this.#context.some(([path, value]) => textAt([context], ['0', ...path]) !== value)) return false;
    if (this.#context.some(([path]) => isMaskedAt(context, path))) return false;
    const hasText = this.#hasText;
    if (!hasText) return true;
    const parts = [jid, job.workerName, job.args, context];
    return parts.some((part) => someVisibleText(part, hasText)) || errorTexts(job).some(hasText);
  }

  #matchesInvalid(bytes: Buffer): boolean {
    const { worker, selector, args, context, error } = this.filter;
    if (worker || selector || args || context || error) return false;
    return !this.#hasText || someVisibleText(String(bytes), this.#hasText);
  }

  #coversWorker(name: string): boolean {
    const { worker: wanted, selector } = this.filter;
    if (!wanted && !selector) return true;
    let isCovered = this.#coveredWorkers.get(name);
    if (isCovered === undefined) {
      const worker = this.known.get(name);
      const isNamed = !wanted || wanted === name || wanted === worker?.name;
      isCovered = isNamed && this.#scope.coversWorker(worker ?? placeholder(name), Boolean(worker));
      if (this.#coveredWorkers.size < MOST_REMEMBERED_WORKERS) this.#coveredWorkers.set(name, isCovered);
    }
    return isCovered;
  }
}

/** As they are shown: each part is masked by itself. */
function errorTexts(job: StoredJob): string[] {
  const error = storedError(job);
  return error ? textsOf(mapTexts(error, maskText)) : [];
}

function textsOf({ name, message, code = '', cause, errors = [] }: ErrorSummary): string[] {
  const behind = cause ? [cause, ...errors] : errors;
  return [[name, message].filter(Boolean).join(': '), String(code), ...behind.flatMap(textsOf)];
}

function containing(part: string): (text: string) => boolean {
  const pattern = new RegExp(escaped(part), 'i');
  return (text) => pattern.test(text);
}

/**
 * A test that spares most jobs their parsing. JSON that has the value either spells it out, or spells something
 * another way: a character by an escape, or a number with an exponent or with more digits than a double keeps.
 */
function clueFor(value: string): RegExp {
  const escapes = /^[\w .:@-]*$/.test(value) ? String.raw`\\u00[2-7]` : String.raw`\\`;
  const numbers = /^[\d.e+-]+$|Infinity/i.test(value) ? String.raw`|[:,[\s]-?[\d.]+(?:e|\d{15})|\.0{6}` : '';
  return new RegExp(`${escaped(value)}|${escapes}${numbers}`, 'i');
}

function escaped(text: string): string {
  return text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
}
