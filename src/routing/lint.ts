// Routing that is legal, but probably not what its author meant.
import { quote } from '../support/options.js';
import { nearest } from '../support/suggest.js';
import type { Attributes } from './attributes.js';
import type { Router, RoutingRule } from './router.js';
import { SELECTABLE } from './selectable.js';
import type { Selector } from './selector.js';

export function lintRules(router: Router, workers: readonly Attributes[]): string[] {
  return router.rules.flatMap((rule, index) => {
    const subject = `Rule ${index + 1} (${rule.selector.text})`;
    const problem = whyUnused(rule, router, workers);
    return [
      ...rule.selector.warnings,
      ...lintValues(rule.selector, subject, workers),
      ...(problem ? [`${subject} ${problem}`] : []),
    ];
  });
}

/** The parser has checked the values of attributes that have a closed list. These are the others. */
export function lintValues(selector: Selector, subject: string, workers: readonly Attributes[]): string[] {
  const warnings = selector.clauses.flat().flatMap(({ attribute, values }) => {
    const { choices, valuesOf } = SELECTABLE[attribute];
    if (choices) return [];
    const inUse = new Set(workers.flatMap(valuesOf));
    return [...values]
      .filter((value) => !inUse.has(value))
      .map((value) => {
        const guess = nearest(value, inUse);
        const fix = guess ? `Did you mean "${guess}"?` : 'Check the spelling, or remove it.';
        return `${subject} names ${quote(value)}, which no worker has as its ${attribute}. ${fix}`;
      });
  });
  return [...new Set(warnings)];
}

export function lintWorker({
  name,
  urgency,
  resourceBoundary,
  hasExternalDependencies,
}: Attributes): string[] {
  if (urgency !== 'high') return [];
  const risks = [
    resourceBoundary === 'memory' && 'is memory-bound, so its pauses for garbage collection',
    hasExternalDependencies && 'has external dependencies, so their slow spells',
  ];
  return risks
    .filter(Boolean)
    .map(
      (risk) =>
        `${name} has high urgency and ${risk} delay other urgent jobs. Lower its urgency, or split it.`,
    );
}

function whyUnused(rule: RoutingRule, router: Router, workers: readonly Attributes[]): string | undefined {
  // A closing catch-all is there for workers that are yet to be written.
  if (rule.selector.text === '*' && rule === router.rules.at(-1)) return undefined;

  const matching = workers.filter((worker) => rule.selector.matches(worker));
  if (matching.length === 0) return 'matches no worker. Correct it, or remove it.';
  const winners = new Set(matching.map((worker) => router.route(worker).rule));
  if (winners.has(rule)) return undefined;

  const earlier = router.rules.flatMap((other, index) => (winners.has(other) ? [`rule ${index + 1}`] : []));
  return earlier.length > 0
    ? `is shadowed: every worker that it matches is taken by ${earlier.join(' or ')}. Move it up, or remove it.`
    : 'matches only mailers and pinned workers, to which no rule applies. Unpin one, or remove the rule.';
}
