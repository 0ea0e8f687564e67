// A cursor is an amendment to the claimed job, so it is fenced as a turn is, and goes wherever the job goes.
// A server that is stopping hands the job back at its next checkpoint.
import { once } from 'node:events';
import type { Capsule } from '../../server/capsule.js';
import { TO_HEAD } from '../../server/claim.js';
import { crashesAtCheckpoint } from '../../server/crashes.js';
import type { ExtensionFactory, Host } from '../../server/extension.js';
import type { Processor } from '../../server/processor.js';
import { notRunning, type RunningJob } from '../../server/running-job.js';
import type { Task } from '../../server/task.js';
import { detached } from '../../support/ambient.js';
import { YardmasterError } from '../../support/errors.js';

export const checkpoints: ExtensionFactory = (host) => ({
  members: { checkpoint: (job, json) => detached(() => checkpoint(host, job, json)) },
});

async function checkpoint(host: Host, job: RunningJob, cursor: string): Promise<void> {
  const [{ fetch }, processor, task] = findRun(host, job);
  const { ticket } = task;
  if (!host.context.memoryBudget.admits(cursor) && cursor.length > formerCursor(task).length) {
    job.signal.throwIfAborted();
    throw noRoom();
  }
  // Also for a job that has been aborted: its next run is spared that much.
  const settlement = fetch.settlementFor(ticket);
  settlement.amend(ticket, {
    cursor,
    ...(!host.witness.hasCrashed && crashesAtCheckpoint(task.stored, cursor)),
  });

  if (!(await settlement.receipt)) {
    // The lease has gone. Either the job is about to be aborted, or Redis was emptied and this is its only copy.
    if (!job.signal.aborted) await untilReopened(fetch.opened, job.signal);
  } else if (host.isQuiet && !job.signal.aborted) {
    processor.interrupt(task, handedBack(), () => fetch.settle(ticket, TO_HEAD));
  }
  job.signal.throwIfAborted();
}

function formerCursor({ ticket, stored }: Task): string {
  return ticket.amendments?.cursor ?? JSON.stringify(stored.fields.cursor) ?? '';
}

function findRun({ capsules }: Host, job: RunningJob): [Capsule, Processor, Task] {
  for (const capsule of capsules) {
    for (const processor of capsule.manager.busy) {
      if (processor.performing?.job === job && !processor.isInHooks)
        return [capsule, processor, processor.performing];
    }
  }
  job.signal.throwIfAborted();
  throw notRunning(job);
}

async function untilReopened(opened: Promise<void>, signal: AbortSignal): Promise<void> {
  const listening = new AbortController();
  await Promise.race([opened, once(signal, 'abort', { signal: listening.signal })]);
  listening.abort();
}

function noRoom(): YardmasterError {
  return new YardmasterError(
    'REDIS_REFUSED',
    'Redis is full, so the checkpoint was not saved. Raise its maxmemory, or use a smaller cursor.',
  );
}

function handedBack(): YardmasterError {
  return new YardmasterError(
    'SHUTDOWN',
    'The server is shutting down, and the job will resume from this checkpoint. Let this error pass.',
  );
}
