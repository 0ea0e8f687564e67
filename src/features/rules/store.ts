// What operators do to the rules in Redis. Each call is safe to resend.
import { randomBytes, randomUUID } from 'node:crypto';
import type { Connection } from '../../store/connection.js';
import { YardmasterError } from '../../support/errors.js';
import type { Limit } from '../gates/options.js';
import addScript from './add-rule.lua.js';
import noteScript from './note-swept.lua.js';
import readScript from './read-rules.lua.js';
import releaseScript from './release-rule.lua.js';
import { newestFirst, parseRule, type Rate, type Rule, type Terms } from './rule.js';

/** Every job is held against each rule for its worker, and every change sends all rules to all servers. */
const MOST_RULES = 100;

/** Resolves to the id of the new rule, or of a live one with the same terms, which then gets this `lifetime`. */
export async function addRule(connection: Connection, terms: Terms, lifetime?: number): Promise<string> {
  const id = randomBytes(5).toString('hex');
  const settings = JSON.stringify({ most: MOST_RULES, lifetime, limit: gateLimit(terms) });
  const reply = await connection.run<Buffer>(addScript, [id, JSON.stringify({ id, ...terms }), settings]);
  if (reply.length > 0) return String(reply);
  throw new YardmasterError(
    'RULE_REFUSED',
    `There are ${MOST_RULES} rules already, which is the most. Release some, or cover more with one selector.`,
  );
}

export async function releaseRule(
  connection: Connection,
  id: string,
  by: string,
  rate?: Rate,
): Promise<void> {
  const release = JSON.stringify({ releasedBy: by, releaseRate: rate });
  await connection.run(releaseScript, [id, release, JSON.stringify(limitOf(rate) ?? {})]);
}

export async function noteSwept(connection: Connection, id: string, jobs: number): Promise<void> {
  await connection.run(noteScript, [randomUUID(), id, jobs]);
}

/** Newest first. `current` leaves out the history. */
export async function readRules(connection: Connection, which: 'current' | 'all'): Promise<Rule[]> {
  const [now, rules] = await connection.run<[number, Buffer[]]>(readScript, [which]);
  return rules.map((json) => parseRule(String(json), now)).sort(newestFirst);
}

/** As gate.lua reads it. A hold is a gate with no permits. */
function gateLimit({ action, rate, concurrency = 0, releaseRate }: Terms): object | undefined {
  if (action !== 'hold' && action !== 'throttle') return undefined;
  return { ...(limitOf(rate) ?? { most: concurrency }), after: limitOf(releaseRate) };
}

function limitOf(rate: Rate | undefined): Limit | undefined {
  return rate && { most: rate.limit, per: rate.per };
}
