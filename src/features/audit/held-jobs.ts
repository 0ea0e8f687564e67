import type { Connection } from '../../store/connection.js';
import { RedisError } from '../../store/redis-error.js';
import { ARGUMENTS_PER_CALL, MARK_GRACE } from './audit.js';
import renewMarks from './renew-marks.lua.js';

/**
 * No audit can find a job that is still in a client's memory. This keeps the marks of such jobs too young for one,
 * until the function that it returns is called.
 */
export function keepMarks(connection: Connection, held: () => readonly { jid: string }[]): () => void {
  async function renew(): Promise<void> {
    const jids = held().map(({ jid }) => jid);
    for (let at = 0; at < jids.length; at += ARGUMENTS_PER_CALL)
      if ((await connection.run(renewMarks, jids.slice(at, at + ARGUMENTS_PER_CALL))) === 0) return;
  }
  // Anything else means that the app is closed, or that its jobs are captured.
  const onError = (error: unknown) => error instanceof RedisError || clearInterval(timer);
  const timer = setInterval(() => renew().catch(onError), MARK_GRACE / 3).unref();
  return () => clearInterval(timer);
}
