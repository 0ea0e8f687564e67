// Jobs that end their server. They are faults, so faults.js enqueues them, one at a time.
import { setTimeout as sleep } from 'node:timers/promises';

export function define(app) {
  app.worker({
    name: 'Killer',
    async perform() {
      await sleep(20);
      process.kill(process.pid, 'SIGKILL');
    },
  });
  app.worker({
    name: 'Stray',
    async perform(job) {
      Promise.reject(new Error('on purpose'));
      for (let step = job.cursor ?? 0; ; await sleep(20)) await job.checkpoint(++step);
    },
  });
}

export function produce() {}

export function isDone({ dead }) {
  return dead?.error_message.includes('crashed');
}
