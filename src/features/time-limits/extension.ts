import type { ExtensionFactory } from '../../server/extension.js';
import type { Screen } from '../../server/intake.js';
import { wrapRun } from '../../server/task.js';
import { expire, firstDueStamp } from './expiry.js';
import { expiryOf, timeoutOf } from './options.js';
import { limitTo } from './timeouts.js';

const screen: Screen = {
  detains(task, intake) {
    const timeout = timeoutOf(task.stored, task.worker);
    if (timeout) wrapRun(task, limitTo(timeout, task));
    const expiresIn = expiryOf(task.stored, task.worker);
    return expiresIn !== undefined && expire(task, intake, expiresIn);
  },
};

/** Applies `timeout` and `expiresIn`. */
export const timeLimits: ExtensionFactory = ({ context }) => ({
  screen,
  needsDueTime: (job) =>
    expiryOf(job, context.registry.find(job.workerName)) !== undefined && firstDueStamp(job) === undefined,
});
