import { parseGate } from '../../features/gates/gate.js';
import { byNameAndAlias } from '../../features/manifest/manifest.js';
import { mergeWorkers } from '../../features/manifest/published.js';
import type { Runtime } from '../../server/runtime.js';
import { integer, options, Place } from '../../support/options.js';
import { MASK } from '../../support/secrets.js';
import { type KnownWorkers, readFleet } from '../workers.js';
import { type BusyGate, findBusyGates, type GateState, readGateStates } from './busy-gates.js';
import { ownersOfSecretKeys } from './secret-keys.js';

/** How much `limits()` lists. */
export interface LimitsOptions {
  /** How many keys to describe, up to 1,000. Default: 50. */
  top?: number;
}

/** Where jobs are being kept back, and by what. */
export interface Limits {
  /** Those with jobs waiting or running, the most waiting first. */
  readonly keys: readonly LimitedKey[];
  /** How many such keys were found. */
  readonly total: number;
  /** False if jobs wait under more than 20,000 keys, so that only some were looked at. */
  readonly isComplete: boolean;
}

/** One key of a worker's limit, or an operator's hold or throttle. Times are in milliseconds. */
export interface LimitedKey {
  /**
   * The worker's option that sets the limit, `rule` for a hold or a throttle, or `cron` for an entry whose jobs wait
   * for each other.
   */
  readonly kind: 'concurrency' | 'rateLimit' | 'rule' | 'cron';
  /** The name of the worker or the cron entry, or the rule's id. */
  readonly owner: string;
  /** Null for a limit without one. A long or unusual key is shown as `#` and a digest, and a secret is masked. */
  readonly key: string | null;
  /** 0 for a hold, and null for a limit that has been lifted. */
  readonly limit: number | null;
  /** A rate's window. */
  readonly per: number | null;
  /** Jobs running, or for a rate, started within the window. */
  readonly used: number;
  /** No job may start now. */
  readonly isFull: boolean;
  /** When one may, if that depends only on time. */
  readonly blockedUntil: number | null;
  /** The jobs that wait for it. */
  readonly waiting: number;
  /** Since the first of them was taken from its queue. */
  readonly oldestWait: number;
}

const readOptions = options({ top: integer(1, 1000) });

export async function limits(runtime: Runtime, given: LimitsOptions): Promise<Limits> {
  const { top = 50 } = readOptions(given, Place.inCode('limits()'));
  const { connection } = runtime;
  const { processes, manifests } = await readFleet(runtime);
  const declared = Object.assign({}, ...manifests.map(({ limits }) => limits).reverse());
  const { gates: busy, isComplete } = await findBusyGates(connection, processes);
  const gates = worthShowing(busy, byNameAndAlias(mergeWorkers(manifests)));
  const states = await readGateStates(connection, gates.slice(0, top), declared);
  const keys = states.map((state, index) => describe(gates[index] as BusyGate, state));
  const secretive = await ownersOfSecretKeys(
    connection,
    keys.flatMap(({ owner, key }, index) => (key ? { owner, key, line: gates[index]?.lines[0] } : [])),
  );
  const shown = keys.map((each) => (each.key && secretive.has(each.owner) ? { ...each, key: MASK } : each));
  return { keys: shown, total: gates.length, isComplete };
}

/** A limit counts under each of its worker's names, and is shown once. A gate for a handover limits nothing. */
function worthShowing(gates: readonly BusyGate[], workers: KnownWorkers): BusyGate[] {
  const names = new Set(gates.map(({ name }) => name));
  return gates.filter(({ name, waiting }) => {
    const { kind, owner, key } = parseGate(name);
    if (kind === 'worker' || kind === 'cron') return kind === 'cron' && waiting > 0;
    const present = workers.get(owner)?.name ?? owner;
    return present === owner || !names.has(`${kind}:${present}/${key}`);
  });
}

function describe({ name, waiting }: BusyGate, state: GateState): LimitedKey {
  const { kind, owner, key } = parseGate(name);
  const { limit = null, per = null, used, isFull, blockedUntil = null, oldestWait } = state;
  const identity = { kind: kind as LimitedKey['kind'], owner, key: key || null };
  return { ...identity, limit, per, used, isFull, blockedUntil, waiting, oldestWait };
}
