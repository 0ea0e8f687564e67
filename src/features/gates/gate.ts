import type { Definition } from '../../job/definition.js';
import { keyOf, tidyKey } from '../../job/key.js';
import type { Registry } from '../../job/registry.js';
import { type DeclaredLimit, LIMIT_OPTIONS, type Limit } from './options.js';

/** Something that a job needs a permit from. */
export interface Gate {
  /** `FAMILY/KEY`. */
  readonly name: string;
  /** A rule, or one of a worker's limits. All of its gates have the same limit. */
  readonly family: string;
  /** A worker's comes from its code. A rule's is in Redis. */
  readonly limit?: Partial<Limit>;
}

const KINDS = Object.keys(LIMIT_OPTIONS);

export function ruleGate(id: string): Gate {
  return { name: `rule:${id}/`, family: `rule:${id}` };
}

export function isRuleGate({ family }: Gate): boolean {
  return family.startsWith('rule:');
}

export function isWorkersLimit({ family }: Gate): boolean {
  return KINDS.some((kind) => family.startsWith(`${kind}:`));
}

export function hasLimits({ features }: Definition): boolean {
  return features.concurrency !== undefined || features.rateLimit !== undefined;
}

/** Servers of an earlier release may be running the worker under a former name, so its jobs count under each. */
function familiesOf({ name, aliases, features }: Definition) {
  return KINDS.filter((kind) => features[kind]).flatMap((kind) =>
    [name, ...aliases].map((each) => ({
      family: `${kind}:${each}`,
      option: `${name}: ${kind}`,
      ...(features[kind] as DeclaredLimit),
    })),
  );
}

const knownFamilies = new WeakMap<Definition, ReturnType<typeof familiesOf>>();

/** Throws what a `key` function throws. */
export function declaredGates(worker: Definition, args: readonly unknown[]): Gate[] {
  let families = knownFamilies.get(worker);
  if (!families) {
    families = familiesOf(worker);
    knownFamilies.set(worker, families);
  }
  return families.map(({ family, option, key, limit }) => ({
    name: `${family}/${key ? tidyKey(keyOf(option, key, args)) : ''}`,
    family,
    limit,
  }));
}

/** By family. */
export function declaredLimits(workers: readonly Definition[]): Record<string, Limit> {
  const entries = workers.flatMap(familiesOf).map(({ family, limit }) => [family, limit]);
  return Object.fromEntries(entries.sort());
}

/** The limit that this code gives a family: `{}` for none, and undefined if it is not ours to say. */
export function declaredLimit(registry: Registry, family: string): Partial<Limit> | undefined {
  const [, kind = '', name = ''] = /^(\w+):(.*)$/.exec(family) ?? [];
  const worker = KINDS.includes(kind) ? registry.find(name) : undefined;
  return worker?.perform && (declaredLimits([worker])[family] ?? {});
}

/** The waiting line that is shared by the jobs of one queue which need the same gates. */
export function lineName(queue: string, gates: readonly Gate[]): string {
  let name = queue;
  for (const gate of gates) name += ` ${gate.name}`;
  return name;
}

/** The owner is a worker, a cron entry or a rule. */
export function parseGate(name: string): { kind: string; owner: string; key: string } {
  const [, kind = '', owner = '', key = ''] = /^(\w+):(.*?)\/(.*)$/.exec(name) ?? [];
  return { kind, owner, key };
}

export function gatesOfLine(line: string): Gate[] {
  const [, ...names] = line.split(' ');
  return names.map((name) => ({ name, family: name.slice(0, name.indexOf('/')) }));
}
