// Batches whose parts may fail once. The first id of each is its callback's, so a second callback is a second run.

export function define(app) {
  const Part = app.worker({
    name: 'Part',
    retryIn: () => '50ms',
    perform(job, _id, stumbles) {
      if (stumbles && job.attempt === 1) throw new Error('on purpose');
    },
  });
  const Callback = app.worker({
    name: 'Callback',
    retry: 0,
    perform({ batch }, _id, parts) {
      if (batch.total !== parts || batch.succeeded + batch.failed !== parts)
        throw new Error(`The counts of ${parts} parts are wrong: ${JSON.stringify(batch)}`);
    },
  });
  return { Part, Callback };
}

export function produce({ app, workers: { Part, Callback }, random, offer }) {
  return offer(random.between(1, 30), async ([id, ...parts]) => {
    const jobs = parts.map((part) => Part.job(part, random.between(1, 10) === 1));
    await app.batch({ jobs, onComplete: Callback.job(id, parts.length) }).catch((error) => {
      if (!/^(ENQUEUE_FAILED|REDIS_UNAVAILABLE|REDIS_REFUSED)$/.test(error.code)) throw error;
      // A batch is not all or none.
      throw Object.assign(error, { code: 'ENQUEUE_FAILED', written: 'maybe' });
    });
  });
}

export function* check({ offers }) {
  for (const { jobs } of offers) {
    const [callback, ...parts] = jobs;
    const calledAt = Math.min(...callback.runs.map(({ start }) => start));
    const hasEnded = ({ dead, runs }) =>
      dead || runs.some(({ outcome, end }) => outcome === 'succeeded' && end < calledAt);
    if (calledAt < Infinity && !parts.every(hasEnded))
      yield `callback ${callback.id} came before its batch had ended`;
  }
}
