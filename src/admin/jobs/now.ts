import type { Connection } from '../../store/connection.js';
import { SECOND } from '../../support/duration.js';

/** Redis's time, in milliseconds. */
export async function redisNow(connection: Connection): Promise<number> {
  const [seconds, microseconds] = await connection.call((redis) => redis.time());
  return Number(seconds) * SECOND + Number(microseconds) / 1000;
}
