import type { Attributes } from '../../routing/attributes.js';
import { parseSelector, type Selector } from '../../routing/selector.js';

export type Action = 'hold' | 'throttle' | 'reroute' | 'drop';

/** `limit` starts in any window of `per` milliseconds. */
export interface Rate {
  readonly limit: number;
  readonly per: number;
}

/** What an operator asked for. */
export interface Terms {
  readonly id: string;
  readonly action: Action;
  readonly selector: string;
  /** Values by path, like `{ '0.tenant': 'acme' }`. A job must have all of them. */
  readonly args?: Readonly<Record<string, string>>;
  /** Only jobs taken from this queue. */
  readonly queue?: string;
  /** A throttle has this or `concurrency`. */
  readonly rate?: Rate;
  readonly concurrency?: number;
  /** A reroute's queue. */
  readonly to?: string;
  /** How quickly the waiting jobs go on when the rule ends. Default: at once. */
  readonly releaseRate?: Rate;
  readonly reason?: string;
  readonly by: string;
}

/** A rule as Redis keeps it. The terms stay text there, as Lua would change JSON that it wrote again. */
export interface StoredRule {
  readonly terms: string;
  /** In milliseconds, by Redis's clock. No two rules have the same. */
  readonly createdAt: number;
  readonly expiresAt?: number;
}

/** Which jobs a rule is about. */
export class Scope {
  readonly #selector: Selector;
  readonly #queue: string | undefined;
  readonly #args: [path: string[], value: string][];
  readonly #needsOnlyNames: boolean;

  constructor({ selector, queue, args = {} }: Pick<Terms, 'selector' | 'queue' | 'args'>) {
    this.#selector = parseSelector(selector);
    this.#queue = queue;
    this.#args = Object.entries(args).map(([path, value]) => [path.split('.'), value]);
    this.#needsOnlyNames = this.#selector.clauses
      .flat()
      .every(({ attribute }) => attribute === 'worker_name');
  }

  /** Of a worker that is not known, only the name can be trusted: its other attributes are defaults. */
  coversWorker(attributes: Attributes, isKnown: boolean): boolean {
    return (isKnown || this.#needsOnlyNames) && this.#selector.matches(attributes);
  }

  coversJob(queue: string, args: readonly unknown[]): boolean {
    if (this.#queue !== undefined && this.#queue !== queue) return false;
    for (const [path, value] of this.#args) if (textAt(args, path) !== value) return false;
    return true;
  }
}

/** Values are compared as text, since a command line cannot tell 42 from "42". */
export function textAt(args: readonly unknown[], path: readonly string[]): string | undefined {
  let value: unknown = args;
  for (const step of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, step)) return undefined;
    value = (value as Record<string, unknown>)[step];
  }
  return typeof value === 'object' && value !== null ? undefined : String(value);
}
