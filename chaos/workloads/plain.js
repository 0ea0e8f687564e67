// Jobs that end at once, enqueued in every way that there is.
import { isDeepStrictEqual } from 'node:util';

/** Values that a careless round trip through Lua would change. */
const cargo = (id) => ({ id, empty: [], large: Number.MAX_SAFE_INTEGER, text: 'naïve "quotes"/\u{1F682}' });

function perform(_job, id, given) {
  if (!isDeepStrictEqual(given, cargo(id))) throw new Error('The arguments changed.');
}

export function define(app) {
  return {
    Plain: app.worker({ name: 'Plain', retry: 0, perform }),
    Urgent: app.worker({ name: 'Urgent', urgency: 'high', retry: 0, perform }),
  };
}

export function produce({ app, workers: { Plain, Urgent }, random, offer }) {
  const args = (id) => [id, cargo(id)];
  const onEitherQueue = (id, index) => (index % 2 ? Plain : Urgent).job(...args(id));
  return Promise.all([
    offer(1, ([id]) => Urgent.performAsync(...args(id))),
    offer(1, ([id]) => app.push({ worker: 'Plain', args: args(id) })),
    offer(random.between(2, 20), (ids) => app.enqueue(ids.map(onEitherQueue)), { isAllOrNone: true }),
    offer(random.between(1, 20) > 1 ? 50 : 2500, (ids) => Plain.performBulk(ids.map(args))),
  ]);
}

export function* check({ offers }) {
  for (const { jobs } of offers.filter(({ note }) => note.isAllOrNone)) {
    const ran = jobs.filter(({ runs }) => runs.length > 0).length;
    if (ran > 0 && ran < jobs.length)
      yield `only ${ran} of the ${jobs.length} jobs enqueued with ${jobs[0].id} ran`;
  }
}
