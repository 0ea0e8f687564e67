import type { Definition } from '../../job/definition.js';
import type { ServerContext } from '../../server/context.js';
import type { Intake, Screen } from '../../server/intake.js';
import type { Errand, Settlement } from '../../server/settlement.js';
import type { Task } from '../../server/task.js';
import type { Gate } from '../gates/gate.js';
import type { Pass } from '../gates/pass.js';
import type { Restrictions } from '../gates/screen.js';
import { type Action, Scope, type StoredRule, type Terms } from './rule.js';

interface ActiveRule extends Terms, Omit<StoredRule, 'terms'> {
  readonly scope: Scope;
  readonly gate: Gate;
}

/** With no `version`, the rules have not changed. */
type Answer = { version?: string; rules?: string[] };

const NONE: readonly never[] = [];

/**
 * A server's copy of the operators' rules. Every turn that can claim a job also checks that the copy is
 * current, so a rule binds each job that is claimed after it was made.
 *
 * Where rules overlap, a drop comes before a hold, a hold before a reroute, and the newest reroute wins.
 * Throttles add up.
 */
export class RuleBook implements Screen, Restrictions {
  #version = '';
  /** Newest first. */
  #rules: ActiveRule[] = [];
  #byWorker = new WeakMap<Definition, ActiveRule[]>();

  constructor(private readonly context: ServerContext) {}

  detains(task: Task, intake: Intake): boolean {
    const rules = this.#rulesOn(task);
    if (rules.length === 0) return false;
    const rule = first(rules, 'drop') ?? first(rules, 'hold') ?? nextReroute(rules, task);
    const isNew = !task.ticket.escort;
    if (rule?.action === 'drop' || rule?.action === 'reroute') {
      this.#count(rule, task, intake);
      intake.turnAway(task, rule.to ? rerouting(rule, task) : { to: 'dropped' });
      if (!rule.to) task.job.log.debug('Dropped', { rule: rule.id });
      return true;
    }
    for (const gated of rule ? [rule] : rules) {
      const isCounted = !isNew && (task.ticket.escort as Pass).includes(gated.gate.name);
      if (gated.action !== 'reroute' && !isCounted) this.#count(gated, task, intake);
    }
    return false;
  }

  holdOn(task: Task, pass: Pass | undefined): Gate | undefined {
    if (this.#rules.length === 0) return undefined;
    return this.#rulesOn(task).find(({ action, gate }) => action === 'hold' && !pass?.includes(gate.name))
      ?.gate;
  }

  throttlesOn(task: Task): readonly Gate[] {
    const rules = this.#rulesOn(task);
    return rules.length === 0
      ? NONE
      : rules.filter(({ action }) => action === 'throttle').map(({ gate }) => gate);
  }

  beforeLook(settlement: Settlement): void {
    this.#errandIn(settlement);
  }

  #rulesOn({ worker, job }: Task): readonly ActiveRule[] {
    if (this.#rules.length === 0) return NONE;
    let candidates = this.#byWorker.get(worker);
    if (!candidates) {
      const isKnown = this.context.registry.find(worker.name) !== undefined;
      candidates = this.#rules.filter(({ scope }) => scope.coversWorker(worker.attributes, isKnown));
      this.#byWorker.set(worker, candidates);
    }
    if (candidates.length === 0) return NONE;
    return candidates.filter((rule) => rule.scope.coversJob(job.queue, job.args) && !this.#hasExpired(rule));
  }

  #hasExpired({ expiresAt }: ActiveRule): boolean {
    return expiresAt !== undefined && expiresAt <= this.context.clock.now();
  }

  #count({ id }: ActiveRule, task: Task, intake: Intake): void {
    const { hits } = this.#errandIn(intake.fetch.settlementFor(task.ticket));
    hits[id] = (hits[id] ?? 0) + 1;
  }

  #errandIn(settlement: Settlement): Errand & { hits: Record<string, number> } {
    return settlement.errand('rules', () => {
      const hits = {};
      const request = () => ({
        version: this.#version,
        hits,
        expire: this.#rules.some((rule) => this.#hasExpired(rule)),
      });
      return { hits, request, answered: (answer: Answer) => this.#learn(answer) };
    });
  }

  #learn({ version, rules = [] }: Answer): void {
    if (version === undefined) return;
    this.#version = version;
    this.#byWorker = new WeakMap();
    this.#rules = rules.flatMap((json) => this.#activate(json)).sort((a, b) => b.createdAt - a.createdAt);
  }

  #activate(json: string): ActiveRule[] {
    try {
      const stored: StoredRule = JSON.parse(json);
      const terms: Terms = JSON.parse(stored.terms);
      return [{ ...stored, ...terms, scope: new Scope(terms), gate: { name: `rule:${terms.id}/` } }];
    } catch (error) {
      // Say, a selector from a later release. The other rules still apply.
      this.context.events.trouble(error);
      return [];
    }
  }
}

function first(rules: readonly ActiveRule[], action: Action): ActiveRule | undefined {
  return rules.find((rule) => rule.action === action);
}

/** A job that one rule has moved is moved on only by a newer one, so reroutes cannot loop. */
function nextReroute(rules: readonly ActiveRule[], { stored, job }: Task): ActiveRule | undefined {
  const rule = first(rules, 'reroute');
  if (!rule || rule.to === job.queue) return undefined;
  const [movedAt, movedTo] = stored.text('rerouted')?.split(' ') ?? [];
  return movedTo === job.queue && Number(movedAt) >= rule.createdAt ? undefined : rule;
}

function rerouting({ to, createdAt }: ActiveRule, { stored }: Task) {
  return { to: 'tail', queue: to, json: stored.with({ queue: to, rerouted: `${createdAt} ${to}` }) } as const;
}
