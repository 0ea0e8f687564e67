import type { Definition } from '../../job/definition.js';
import { parseSelector, type Selector } from '../../routing/selector.js';
import type { Terms } from './rule.js';

export type NamedWorker = Pick<Definition, 'aliases' | 'attributes'>;

/** Which jobs a rule is about. */
export class Scope {
  readonly args: readonly [path: string[], value: string][];
  readonly #selector: Selector;
  readonly #queue: string | undefined;
  readonly #workerNames: Set<string>;
  readonly #needsOnlyNames: boolean;

  constructor({ selector, queue, args = {} }: Pick<Terms, 'selector' | 'queue' | 'args'>) {
    this.#selector = parseSelector(selector);
    this.#queue = queue;
    this.args = Object.entries(args).map(([path, value]) => [path.split('.'), value]);
    const terms = this.#selector.clauses.flat();
    const naming = terms.filter(({ attribute }) => attribute === 'worker_name');
    this.#workerNames = new Set(naming.flatMap(({ values }) => [...values]));
    this.#needsOnlyNames = naming.length === terms.length;
  }

  /** Of a worker that is not known, only the name can be trusted: its other attributes are defaults. */
  coversWorker({ attributes, aliases }: NamedWorker, isKnown: boolean): boolean {
    const name = [attributes.name, ...aliases].find((each) => this.#workerNames.has(each)) ?? attributes.name;
    return (isKnown || this.#needsOnlyNames) && this.#selector.matches({ ...attributes, name });
  }

  coversQueue(queue: string): boolean {
    return this.#queue === undefined || this.#queue === queue;
  }

  coversArgs(args: readonly unknown[]): boolean {
    for (const [path, value] of this.args) if (textAt(args, path) !== value) return false;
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
