import { type Scope, textAt } from './scope.js';

const NONE: readonly never[] = [];

/**
 * The rules that cover one worker. Those about arguments are found by value, so that rules for twenty tenants
 * cost the jobs of all the others no more than one does.
 */
export class Shortlist<R extends { readonly scope: Scope }> {
  readonly #general: Scope[] = [];
  /** The first value that each of the other rules asks for. */
  readonly #byPath: { path: readonly string[]; values: Set<string | undefined> }[] = [];

  constructor(private readonly rules: readonly R[]) {
    for (const { scope } of rules) {
      const [path, value] = scope.args[0] ?? [];
      const known = this.#byPath.find((each) => each.path.join('.') === path?.join('.'));
      if (known) known.values.add(value);
      else if (path) this.#byPath.push({ path, values: new Set([value]) });
      else this.#general.push(scope);
    }
  }

  /** In the order in which they were given. */
  covering(queue: string, args: readonly unknown[]): readonly R[] {
    if (!this.#mayCover(queue, args)) return NONE;
    return this.rules.filter(({ scope }) => scope.coversQueue(queue) && scope.coversArgs(args));
  }

  #mayCover(queue: string, args: readonly unknown[]): boolean {
    for (const scope of this.#general) if (scope.coversQueue(queue)) return true;
    for (const { path, values } of this.#byPath) if (values.has(textAt(args, path))) return true;
    return false;
  }
}
