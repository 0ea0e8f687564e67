import { StoredJob } from '../../job/payload.js';
import { DEFAULT_QUEUE } from '../../routing/queues.js';
import type { ServerContext } from '../../server/context.js';
import { announceExhaustion } from '../../server/retry.js';
import { RunningJob } from '../../server/running-job.js';
import { YardmasterError } from '../../support/errors.js';
import { within } from '../../support/sleeper.js';
import explainDeath from './explain-death.lua.js';
import nextDeath from './next-death.lua.js';

/**
 * A turn moves an entry's surplus retries to the dead set as they are (retries.lua). This writes the reason into
 * each, and tells the log and the handlers, on one server.
 */
export async function reportDeaths(context: ServerContext, name: string): Promise<void> {
  const { connection, registry, morgue } = context;
  for (;;) {
    const found = await connection.run<[jid: Buffer, job: Buffer] | null>(nextDeath, [name]);
    if (!found) return;
    const stored = StoredJob.skim(found[1]);
    if (!(stored instanceof StoredJob)) throw stored;
    const error = tooManyRetries(name, stored);
    const edited = stored.with({
      error_class: stored.text('error_class') ?? error.name,
      error_message: error.message,
    });
    if (!(await connection.run(explainDeath, [crypto.randomUUID(), name, ...found, edited]))) continue;

    const worker = registry.find(stored.workerName);
    const job = new RunningJob(stored, worker, stored.text('queue') ?? DEFAULT_QUEUE, context);
    job.log.warn(`Went to the dead set, as ten newer jobs of cron ${name} wait for a retry`, { cron: name });
    const hook = announceExhaustion(worker, job, error);
    morgue.admit(
      (job.timeout ? within(job.timeout, hook) : hook).then(() => true),
      { job, error },
    );
  }
}

function tooManyRetries(name: string, stored: StoredJob): YardmasterError {
  const reason = `Ten newer jobs of cron ${name} wait for a retry, so this one went to the dead set.`;
  // An operator may have retried one that died in this way before.
  const last = stored.text('error_message');
  return new YardmasterError(
    'JOB_FAILED',
    last?.startsWith(reason) ? last : last ? `${reason} Its last error: ${last}` : reason,
  );
}
