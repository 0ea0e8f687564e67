// The app of the threads scenario. It is a module of its own because each thread loads it.
import { Yardmaster } from 'yardmaster';

/** Some tens of milliseconds of arithmetic. */
const STEPS = 15_000_000;

export const app = new Yardmaster({ logger: false, queueRouting: { beta: 'resource_boundary=cpu' } });

export const Crunch = app.worker({
  name: 'CrunchWorker',
  resourceBoundary: 'cpu',
  perform(_job, seed) {
    let hash = seed;
    for (let step = 0; step < STEPS; step++) hash = Math.imul(hash ^ step, 16777619);
    return hash;
  },
});
