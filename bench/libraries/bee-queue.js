import Queue from 'bee-queue';
import { sendInSlices } from './slices.js';

// One hash holds a queue's jobs, whatever their state.
export const jobKeys = ['bq:*:jobs'];

const STALL_INTERVAL = 5000;

export function open({ url, workers, perform }) {
  const lean = {
    redis: { url },
    getEvents: false,
    sendEvents: false,
    storeJobs: false,
    removeOnSuccess: true,
  };
  const queues = [];
  const queueOf = (index) =>
    (queues[index] ??= new Queue(workers[index].queue, { ...lean, isWorker: false }));

  return {
    enqueue: (index, data) => queueOf(index).createJob(data).save(),
    schedule: (index, data, delay) =>
      queueOf(index)
        .createJob(data)
        .delayUntil(Date.now() + delay)
        .save(),
    enqueueBulk(index, payloads) {
      const queue = queueOf(index);
      return sendInSlices(payloads, (slice) => queue.saveAll(slice.map((data) => queue.createJob(data))));
    },

    async server({ concurrency, scheduledJobs = false }) {
      // Delayed jobs cost another connection, and by default wait up to a second to be moved together.
      const settings = { ...lean, activateDelayedJobs: scheduledJobs, delayedDebounce: 0 };
      const consumers = workers.map(({ queue }) => new Queue(queue, settings));
      await Promise.all(consumers.map((consumer) => consumer.ready()));
      return {
        start() {
          for (const consumer of consumers) {
            consumer.process(Math.ceil(concurrency / workers.length), async (job) => perform(job.data));
            // Without this, a dead process's jobs are never recovered.
            consumer.checkStalledJobs(STALL_INTERVAL);
          }
        },
        stop: () => Promise.all(consumers.map((consumer) => consumer.close())),
      };
    },
  };
}
