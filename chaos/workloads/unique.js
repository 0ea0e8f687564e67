// Pairs of twins, enqueued together, whose lock has to last through a retry and then go.

export function define(app) {
  return app.worker({
    name: 'Unique',
    deduplicate: { until: 'executed', key: (_id, first) => first },
    retryIn: () => '50ms',
    perform(job) {
      if (job.attempt === 1) throw new Error('on purpose');
    },
  });
}

export function produce({ app, workers: Unique, offer }) {
  return offer(2, (ids) => app.enqueue(ids.map((id) => Unique.job(id, ids[0]))));
}

export function isDone(job) {
  return job !== job.offer.jobs[0] || job.runs.some(({ outcome }) => outcome === 'succeeded');
}

export function* check({ offers }) {
  for (const { jobs } of offers) if (jobs[1].runs.length > 0) yield `the twin ${jobs[1].id} ran`;
}
