import { YardmasterError } from '../support/errors.js';
import { quote } from '../support/options.js';
import type { Screen } from './intake.js';
import { judgeUnknown } from './retry.js';

/** Keeps a job that this server cannot perform, as in a rolling deploy, for one that can. */
export const unknownWorkers: Screen = {
  concerns: ({ perform }) => !perform,

  detains(task, intake) {
    if (task.worker.perform) return false;
    const { clock, events, morgue } = intake.context;
    const { stored, job } = task;
    const error = new YardmasterError(
      'UNKNOWN_WORKER',
      `This server cannot perform ${quote(job.worker)}, from queue ${job.queue}. Its jobs wait in the retry set, ` +
        'for up to a week, for one that can. Define the worker, or add the name to the aliases of one.',
    );
    const move = judgeUnknown(stored, job.queue, error, clock.now());
    const settlement = intake.turnAway(task, move);
    if (move.to === 'dead') {
      job.log.warn('Went to the dead set, as no server has known its worker for a week');
      morgue.admit(settlement.receiptFor(task.ticket), { job, error });
    } else {
      events.trouble(error);
    }
    return true;
  },
};
