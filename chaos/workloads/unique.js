// Pairs of twins, enqueued together, whose lock has to last through a retry and then go. A third job differs from
// them only in its context, and so has to run too.

export function define(app) {
  return app.worker({
    name: 'Unique',
    deduplicate: { until: 'executed', key: (_id, first) => first, context: ['tenant'] },
    retryIn: () => '50ms',
    perform(job) {
      if (job.attempt === 1) throw new Error('on purpose');
    },
  });
}

export function produce({ app, workers: Unique, offer }) {
  const OfTenant = Unique.set({ context: { tenant: 'other' } });
  return offer(3, ([first, twin, other]) =>
    app.enqueue([Unique.job(first, first), Unique.job(twin, first), OfTenant.job(other, first)]),
  );
}

export function isDone(job) {
  return job === job.offer.jobs[1] || job.runs.some(({ outcome }) => outcome === 'succeeded');
}

export function* check({ offers }) {
  for (const { jobs } of offers) if (jobs[1].runs.length > 0) yield `the twin ${jobs[1].id} ran`;
}
