// A job every second, which every server offers. Its id is its tick, so a doubled tick is a second run.
// Those of odd seconds allow no overlap, and each fails once, so that its retry meets the job of a later tick.
import { setTimeout as sleep } from 'node:timers/promises';

const isOdd = (tick) => tick % 2000 !== 0;

export function define(app) {
  const Recurring = app.worker({
    name: 'Recurring',
    retryIn: () => '1800ms',
    async perform({ tick, attempt }) {
      if (!isOdd(tick.getTime())) return;
      await sleep(400);
      if (attempt === 1) throw new Error('a planned failure');
    },
  });
  app.cron('recurring', { schedule: '*/2 * * * * *', overlap: true, job: Recurring.job() });
  app.cron('exclusive', { schedule: '1-59/2 * * * * *', job: Recurring.job() });
}

export function produce() {}

export function calm(app) {
  return Promise.all(['recurring', 'exclusive'].map((name) => app.admin.pauseCron(name)));
}

export function* check({ jobs }) {
  if (jobs.length === 0) yield 'no tick ran';
  // A tick is listed once for each run.
  // A process that loses its lease loses its permit too, and then its job has a third run. So those are left out.
  const runs = [...new Set(jobs)]
    .flatMap(({ id, runs, dead }) => (isOdd(id) && runs.length === 2 && !dead ? runs : []))
    .sort((a, b) => a.start - b.start);
  const second = runs.find(({ start }, n) => start < runs[n - 1]?.end);
  if (second)
    yield `two jobs of one entry ran at once: ${JSON.stringify([runs[runs.indexOf(second) - 1], second])}`;
}
