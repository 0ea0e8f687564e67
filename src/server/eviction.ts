import { RedisError } from '../store/redis-error.js';
import type { ServerContext } from './context.js';
import type { ExtensionFactory } from './extension.js';

/** Refuses a Redis that would delete jobs to make room. One that does not let us ask is trusted. */
export const evictionCheck: ExtensionFactory = ({ context }) => ({ prepare: () => checkEviction(context) });

async function checkEviction({ connection, settings, log }: ServerContext): Promise<void> {
  const info = (await connection.callIfAllowed((redis) => redis.info('memory'))) ?? '';
  const policy = /^maxmemory_policy:(\S+)/m.exec(info)?.[1] ?? 'noeviction';
  // The volatile-* policies evict only keys with a TTL, and no outcome depends on one of those.
  if (!policy.startsWith('allkeys')) return;

  const finding = `Redis at ${connection.where} has maxmemory-policy ${policy}`;
  const fix = 'Run CONFIG SET maxmemory-policy noeviction, and keep that in its config file';
  if (!settings.allowEviction) {
    const optOut = 'or accept the risk with allowEviction: true';
    throw new RedisError(
      'REDIS_UNSUITABLE',
      `${finding}, so it deletes jobs when it is full. ${fix}, ${optOut}.`,
    );
  }
  log.warn(`${finding}, so when it is full it may evict jobs. ${fix}.`);
}
