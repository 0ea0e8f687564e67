import { isSecretIn, maskText } from '../../support/secrets.js';

/** The commonest values at one path of the arguments. `{ [path]: value }` is the `args` of a filter or a rule. */
export interface ArgumentValues {
  /** Such as `'0.tenant'`, which is `tenant` of the first argument. */
  readonly path: string;
  /** The commonest first. A value that a sample met only once is left out. */
  readonly values: { readonly value: string; readonly count: number }[];
  /** How many different values were met. */
  readonly distinct: number;
}

const MOST_VALUES = 10;
const LONGEST_TEXT = 200;
const DEEPEST_LEVEL = 5;
const MOST_PATHS = 100;
/** Of one job, so that a huge one costs no more than others. */
const MOST_STEPS = 100;

/** Other keys cannot be named in a filter or a rule. */
const PATH_STEP = /^[^.]{1,200}$/;
/** Names for whom a job is done, which is what an operator would hold. */
const OWNER = /tenant|account|customer|org|team|workspace|project|namespace|shop|client|owner|user/i;

function isPathStep(key: string): boolean {
  return PATH_STEP.test(key) && maskText(key) === key;
}

/** Counts the values at one path. */
export class ValueCounts {
  readonly #counts = new Map<string, { count: number; sightings: number }>();

  constructor(readonly path: string) {}

  /** A value that could not be shown as it is could not be given back as a filter either. */
  add(value: string, standsFor: number): void {
    let counted = this.#counts.get(value);
    if (!counted) {
      if (value.length > LONGEST_TEXT || maskText(value) !== value) return;
      counted = { count: 0, sightings: 0 };
      this.#counts.set(value, counted);
    }
    counted.count += standsFor;
    counted.sightings++;
  }

  describe(most = MOST_VALUES): ArgumentValues {
    const values = [...this.#counts]
      .filter(([, { count, sightings }]) => sightings > 1 || count === 1)
      .sort(([, a], [, b]) => b.count - a.count)
      .slice(0, most)
      .map(([value, { count }]) => ({ value, count: Math.round(count) }));
    return { path: this.path, values, distinct: this.#counts.size };
  }
}

/** Counts one worker's jobs, and the values at every path that their arguments have. */
export class Census {
  count = 0;
  readonly #byPath = new Map<string, ValueCounts>();
  #steps = 0;

  add(args: readonly unknown[], standsFor: number): void {
    this.count += standsFor;
    this.#steps = 0;
    this.#visit(args, '', 0, standsFor);
  }

  /** The path that best names a culprit comes first. */
  describe(): ArgumentValues[] {
    const ranked = Array.from(this.#byPath.values(), (counts) => counts.describe());
    return ranked.sort((a, b) => this.#rank(b) - this.#rank(a));
  }

  /** Whether one value is that of most jobs, and says something about them. */
  dominates({ values: [commonest] }: ArgumentValues): boolean {
    if (!commonest || ['', 'true', 'false', 'null'].includes(commonest.value)) return false;
    return commonest.count > 1 && commonest.count > this.count / 2;
  }

  /** A value that every job has, such as a version, tells less than one that most have. */
  #rank(found: ArgumentValues): number {
    const share = (found.values[0]?.count ?? 0) / this.count;
    if (!this.dominates(found)) return share;
    return share + 2 + (OWNER.test(found.path) ? 2 : 0) + (found.distinct > 1 ? 1 : 0);
  }

  #visit(parent: object, prefix: string, level: number, standsFor: number): void {
    for (const key of Array.isArray(parent) ? parent.keys() : Object.keys(parent)) {
      if (++this.#steps > MOST_STEPS) return;
      if (isSecretIn(parent, key) || (typeof key === 'string' && !isPathStep(key))) continue;
      const [path, value] = [prefix + key, (parent as Record<string, unknown>)[key]];
      if (typeof value !== 'object' || value === null) this.#countsAt(path)?.add(String(value), standsFor);
      else if (level < DEEPEST_LEVEL) this.#visit(value, `${path}.`, level + 1, standsFor);
    }
  }

  #countsAt(path: string): ValueCounts | undefined {
    if (!this.#byPath.has(path) && this.#byPath.size < MOST_PATHS)
      this.#byPath.set(path, new ValueCounts(path));
    return this.#byPath.get(path);
  }
}
