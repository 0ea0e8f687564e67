import { expect } from 'vitest';

export const EVERY_SECOND = '* * * * * *';
export const YEARLY = '0 0 1 1 *';
export const DAY = 86_400_000;
export const KEY = 'yardmaster:cron:beat';

/** Defines the entry `beat`, whose jobs add their ticks to `ticks`. */
export function beat(app, ticks, { worker, ...options } = {}) {
  const Beat = app.worker({
    name: 'Beat',
    perform: (job) => void ticks.push(job.tick?.getTime()),
    ...worker,
  });
  app.cron('beat', { schedule: EVERY_SECOND, job: Beat.job(), ...options });
  return app;
}

export const entry = async (app) => (await app.admin.cron())[0];
export const steps = (ticks) =>
  new Set(ticks.toSorted().flatMap((tick, i, all) => (i ? tick - all[i - 1] : [])));
export const atLeast = (least) => expect.toSatisfy((count) => count >= least);
export const newYear = (offset) => Date.UTC(new Date().getUTCFullYear() + offset, 0, 1);

export const skips = (logs) => logs.filter(({ msg }) => msg.startsWith('Cron beat skipped'));
