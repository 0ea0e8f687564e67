// Jobs enqueued in a transaction and a context, beside one in a nested transaction that is rolled back.

export function define(app) {
  return app.worker({
    name: 'Transacted',
    retry: 0,
    perform({ context }, _id, first) {
      if (context.first !== first) throw new Error('The job has the wrong context.');
    },
  });
}

export function produce({ app, workers: Transacted, random, offer }) {
  // Now and then one is too large for one call, and is staged.
  const size = random.between(1, 500) === 1 ? random.between(1001, 2500) : random.between(1, 10);
  return offer(size, (ids) =>
    app.withContext({ first: ids[0] }, () =>
      app.transactional(async () => {
        for (const id of ids) await Transacted.performAsync(id, ids[0]);
        // With the id of a job that is kept, so that it would show as a second run.
        await app
          .transactional(() =>
            Transacted.performAsync(ids[0], ids[0]).then(() => Promise.reject('rolled back')),
          )
          .catch(() => {});
      }),
    ),
  );
}

export function* check({ offers }) {
  for (const { jobs } of offers) {
    const reached = jobs.filter(({ runs, dead }) => runs.length > 0 || dead).length;
    if (reached > 0 && reached < jobs.length) yield `only ${reached} jobs of transaction ${jobs[0].id} ran`;
  }
}
