import type { Attributes } from './attributes.js';
import { DEFAULT_QUEUE, generatedQueue, MAILERS_QUEUE, STANDARD_QUEUES } from './queues.js';
import type { Selector } from './selector.js';

export interface RoutingRule {
  readonly selector: Selector;
  /** `null` leaves each matching worker on its own generated queue. */
  readonly queue: string | null;
}

export interface Route {
  readonly queue: string;
  /** False for mailers and pinned workers, whose queue no change of rules can move. */
  readonly routed: boolean;
  /** The rule that decided, unless none matched. */
  readonly rule?: RoutingRule;
}

/** Decides each worker's queue. The first rule that matches wins, and no match means `default`. */
export class Router {
  readonly rules: readonly RoutingRule[];
  /** The standard queues, then the extra ones. */
  readonly queues: readonly string[];
  readonly warnings: string[];

  constructor(rules: readonly RoutingRule[], extraQueues: readonly string[]) {
    this.rules = rules;
    this.queues = [...new Set([...STANDARD_QUEUES, ...extraQueues])];
    this.warnings = rules.flatMap((rule) => rule.selector.warnings);
  }

  route(worker: Attributes): Route {
    if (worker.mailer) return { queue: MAILERS_QUEUE, routed: false };
    if (worker.queue !== undefined) return { queue: worker.queue, routed: false };
    const rule = this.rules.find(({ selector }) => selector.matches(worker));
    if (!rule) return { queue: DEFAULT_QUEUE, routed: true };
    return { queue: rule.queue ?? generatedQueue(worker), routed: true, rule };
  }
}
