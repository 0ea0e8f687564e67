import type { Runtime } from '../../server/runtime.js';
import { RedisError } from '../../store/redis-error.js';
import { type Finding, problem, unknown } from './finding.js';
import { examineFleet } from './fleet.js';
import { examineKeys } from './keys.js';
import { examineRedis } from './redis.js';

/** What `doctor()` found. */
export interface Diagnosis {
  /** True unless a finding is a `problem`. Warnings do not count. */
  readonly isHealthy: boolean;
  /** One or more for each check, those that passed too. */
  readonly findings: readonly Finding[];
}

export async function doctor(runtime: Runtime): Promise<Diagnosis> {
  const findings = await examine(runtime).catch((error: Error) => {
    if (!(error instanceof RedisError) || error.code === 'CLOSED') throw error;
    // This is also how a Redis that is too old shows. The message has both the cause and its fix.
    return [problem('connection', error.message, 'Nothing else can be checked until this is put right.')];
  });
  return { isHealthy: findings.every(({ level }) => level !== 'problem'), findings };
}

async function examine(runtime: Runtime): Promise<Finding[]> {
  const [redis, keys] = await Promise.all([examineRedis(runtime.connection), examineKeys(runtime)]);
  const fleet = await examineFleet(runtime).catch((error: Error) => {
    if (keys.every(({ level }) => level === 'ok') || !error.message.includes('WRONGTYPE')) throw error;
    return [unknown('servers', 'Servers and jobs cannot be checked.', 'Put the keys right, and ask again.')];
  });
  return [...redis, ...keys, ...fleet];
}
