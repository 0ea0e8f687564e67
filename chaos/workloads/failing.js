// Jobs that fail a few times and then succeed, and some that use up their retries.

const RETRIES = 2;

export function define(app) {
  return app.worker({
    name: 'Failing',
    retry: RETRIES,
    retryIn: () => '100ms',
    perform(job, _id, failures) {
      if (job.attempt <= failures) throw new Error('on purpose');
    },
  });
}

export function produce({ workers: Failing, random, offer }) {
  const failures = random.pick([1, 1, 1, 1, 2, 2, RETRIES + 1]);
  return offer(5, (ids) => Failing.performBulk(ids.map((id) => [id, failures])), { failures });
}

export function isDone({ offer, runs, dead }) {
  if (offer.note.failures > RETRIES) return dead?.retry_count === RETRIES;
  return runs.some(({ outcome }) => outcome === 'succeeded');
}

export function* check({ jobs }) {
  for (const { id, runs } of jobs) {
    const hasFailed = (attempt) => runs.some((run) => run.attempt === attempt && run.outcome === 'failed');
    if (runs.some(({ attempt }) => attempt > 1 && !hasFailed(attempt - 1)))
      yield `job ${id} skipped an attempt`;
  }
}
