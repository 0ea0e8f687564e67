import { Yardmaster } from 'yardmaster';
import { FLEET_ROUTING } from '../harness/fleet.js';

export const jobKeys = ['queue:*', 'schedule', 'retry', 'dead', 'yardmaster:claim:*', 'yardmaster:line:*'];

/** Worker options by name, since a key function cannot be sent to a process. No limit here is ever reached. */
const TRAITS = {
  concurrency: { concurrency: { limit: 1e6, key: ({ account }) => account } },
  rate: { rateLimit: { limit: 1e7, per: '1s', key: ({ account }) => account } },
  manyKeys: { concurrency: { limit: 1e6, key: ({ id }) => id % 10_000 } },
  deduplicated: { deduplicate: true },
};

export function open({ url, workers, perform, queuePerWorker = false, traits }) {
  const queueRouting = workers.length > 1 ? FLEET_ROUTING : undefined;
  const app = new Yardmaster({ redis: url, logger: false, queueRouting });
  const defined = workers.map(({ queue, ...attributes }) =>
    app.worker({
      ...attributes,
      ...TRAITS[traits],
      ...(queuePerWorker && { queue }),
      perform: async (_job, data) => perform(data),
    }),
  );

  return {
    app,
    enqueue: (index, data) => defined[index].performAsync(data),
    schedule: (index, data, delay) => defined[index].performIn(`${delay}ms`, data),
    enqueueBulk: (index, payloads) => defined[index].performBulk(payloads.map((data) => [data])),
    batch(index, payloads, callback) {
      const job = (data) => defined[index].job(data);
      return app.batch({ jobs: payloads.map(job), onSuccess: job(callback) });
    },

    results() {
      const define = (perform) => app.worker({ name: 'AnswerWorker', keepResult: '1h', perform });
      return {
        serve({ concurrency, answer }) {
          define(async (_job, data) => answer(data));
          return app.start({ concurrency });
        },
        caller() {
          const Answer = define();
          return async (data) => Answer.result(await Answer.performAsync(data));
        },
      };
    },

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
