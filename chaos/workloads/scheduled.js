// Jobs that wait in the schedule first.

/** Redis keeps whole milliseconds of a date, on another clock than the ledger's. */
const TOLERANCE = 5;

export function define(app) {
  return app.worker({ name: 'Scheduled', perform() {} });
}

export function produce({ workers: Scheduled, random, offer }) {
  const delay = random.between(1, 2000);
  const inTime = (ids) => Promise.all(ids.map((id) => Scheduled.performIn(`${delay}ms`, id)));
  const atTime = ([id]) => Scheduled.performAt(new Date(Date.now() + delay), id);
  return Promise.all([offer(10, inTime, { delay }), offer(1, atTime, { delay })]);
}

export function* check({ jobs }) {
  for (const { id, offer, runs } of jobs) {
    if (runs.some(({ start }) => start < offer.at + offer.note.delay - TOLERANCE))
      yield `job ${id} ran early`;
  }
}
