// Enqueues each workload in turn, at a steady rate, until SIGTERM.
import { setTimeout as sleep } from 'node:timers/promises';
import { app, record, settings, workers } from './app.js';
import { Random } from './random.js';
import { WORKLOADS } from './workloads.js';

const random = new Random(settings.seed, settings.name);
let offered = 0;
let isStopping = false;

async function offer(workload, count, enqueue, note = {}) {
  const ids = Array.from({ length: count }, () => `${settings.name}.${offered++}`);
  record('offered', ids, workload, note);
  let written = count;
  try {
    await enqueue(ids);
  } catch (error) {
    if (error.code !== 'ENQUEUE_FAILED') throw error;
    written = error.jids?.length ?? 0;
    record('answered', ids.slice(written), error.written);
  }
  record('answered', ids.slice(0, written), 'yes');
  process.send({ acknowledged: written });
}

process.on('SIGTERM', () => {
  isStopping = true;
});
process.send('up');

while (!isStopping) {
  const before = offered;
  const round = [...WORKLOADS].map(([name, { produce }]) =>
    produce({ app, workers: workers.get(name), random, offer: offer.bind(null, name) }),
  );
  await Promise.all([...round, sleep(((offered - before) * 1000) / settings.rate)]);
}
await app.close();
process.exit(0);
