// What the cluster asks of Redis after a child's death, with what the child last said of itself.
import { emptyProcess, type Reason } from '../../server/recovery.js';
import { Connection } from '../../store/connection.js';
import type { Log } from '../../support/log.js';
import { toError } from '../../support/thrown.js';
import type { Status } from './messages.js';

/** Returns its jobs to their queues without waiting for its lease. */
export async function recoverJobs(status: Status, reason: Reason, log: Log): Promise<void> {
  const [{ identity }, connection] = [status, new Connection(status)];
  try {
    const jobs = await emptyProcess(connection, identity, reason);
    if (jobs > 0) log.warn(`Recovered ${jobs} jobs from a process that ended`, { process: identity, jobs });
  } catch (error) {
    log.warn(`Any jobs of ${identity} will be recovered when its lease ends. ${toError(error).message}`);
  }
  connection.close();
}

export async function isRedisUp(status: Status): Promise<boolean> {
  const connection = new Connection(status);
  const [ping] = await Promise.allSettled([connection.call((redis) => redis.ping())]);
  connection.close();
  return ping.status === 'fulfilled';
}
