// Jobs with a concurrency for each tenant and a rate for each host. Bursts make them wait in line.
import { setTimeout as sleep } from 'node:timers/promises';

const CONCURRENCY = 2;
const RATE = 5;
const WINDOW = 50;
const KEYS = 3;

export function define(app) {
  return app.worker({
    name: 'Limited',
    concurrency: { limit: CONCURRENCY, key: (_id, tenant) => tenant },
    rateLimit: { limit: RATE, per: `${WINDOW}ms`, key: (_id, _tenant, host) => host },
    perform: () => sleep(5),
  });
}

export function produce({ workers: Limited, random, offer }) {
  const [tenant, host] = [random.between(1, KEYS), random.between(1, KEYS)];
  return offer(8, (ids) => Limited.performBulk(ids.map((id) => [id, tenant, host])), { tenant, host });
}

export function* check({ jobs }) {
  for (let key = 1; key <= KEYS; key++) {
    // A process that loses its lease loses its permits too, and then its jobs run again. So those are left out.
    const runsOf = (name) =>
      jobs
        .flatMap(({ offer, runs, dead }) =>
          offer.note[name] === key && runs.length === 1 && !dead ? runs : [],
        )
        .sort((a, b) => a.start - b.start);

    let running = [];
    for (const run of runsOf('tenant')) {
      running = [...running.filter(({ end }) => end > run.start), run];
      if (running.length > CONCURRENCY) yield `tenant ${key} had too many runs: ${JSON.stringify(running)}`;
    }
    const starts = runsOf('host').map(({ start }) => start);
    const crowded = starts.find((start, n) => start - starts[n - RATE] < WINDOW);
    if (crowded) yield `host ${key} had more than ${RATE} starts in the ${WINDOW} ms before ${crowded}`;
  }
}
