import { Yardmaster } from 'yardmaster';
import { FLEET_ROUTING } from '../harness/fleet.js';

export const jobKeys = ['queue:*', 'schedule', 'retry', 'dead', 'yardmaster:claim:*'];

export function open({ url, workers, perform, queuePerWorker = false }) {
  const queueRouting = workers.length > 1 ? FLEET_ROUTING : undefined;
  const app = new Yardmaster({ redis: url, logger: false, queueRouting });
  const defined = workers.map(({ queue, ...attributes }) =>
    app.worker({
      ...attributes,
      ...(queuePerWorker && { queue }),
      perform: async (_job, data) => perform(data),
    }),
  );

  return {
    enqueue: (index, data) => defined[index].performAsync(data),
    schedule: (index, data, delay) => defined[index].performIn(`${delay}ms`, data),
    enqueueBulk: (index, payloads) => defined[index].performBulk(payloads.map((data) => [data])),

    server({ concurrency, onlyQueuesInUse = false }) {
      const queues = onlyQueuesInUse ? [...new Set(defined.map(({ queue }) => queue))] : undefined;
      let running;
      return {
        async start() {
          running = await app.start({ concurrency, queues });
        },
        stop: () => running.stop(),
      };
    },
  };
}
