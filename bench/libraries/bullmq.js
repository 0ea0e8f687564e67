import { FlowProducer, Queue, QueueEvents, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { sendInSlices } from './slices.js';

export const jobKeys = ['wait', 'active', 'delayed', 'completed', 'failed'].map((state) => `bull:*:${state}`);

export function open({ url, workers, perform }) {
  // Shared by all queues, which leaves each Worker only its blocking connection.
  // Auto-pipelining stays off: it slows draining and single enqueues by a third or more.
  const connection = new Redis(url, { maxRetriesPerRequest: null });
  // The stream of events cannot be turned off, only kept short.
  const streams = { events: { maxLen: 0 } };
  const queues = [];
  const queueOf = (index) => (queues[index] ??= new Queue(workers[index].queue, { connection, streams }));

  return {
    enqueue: (index, data) => queueOf(index).add(workers[index].name, data),
    schedule: (index, data, delay) => queueOf(index).add(workers[index].name, data, { delay }),
    enqueueBulk(index, payloads) {
      const { name } = workers[index];
      return sendInSlices(payloads, (slice) => queueOf(index).addBulk(slice.map((data) => ({ name, data }))));
    },
    batch(index, payloads, callback) {
      const job = (data) => ({ name: workers[index].name, queueName: workers[index].queue, data });
      return new FlowProducer({ connection }).add({ ...job(callback), children: payloads.map(job) });
    },

    // Waiting reads the stream of events, so here it keeps its default length.
    results: () => ({
      serve({ concurrency, answer }) {
        const options = { connection, concurrency, removeOnComplete: { age: 3600 } };
        return new Worker('answers', async (job) => answer(job.data), options).waitUntilReady();
      },
      async caller() {
        const [queue, events] = [Queue, QueueEvents].map((Class) => new Class('answers', { connection }));
        await events.waitUntilReady();
        // Each wait adds a listener.
        queue.setMaxListeners(0);
        return async (data) => (await queue.add('answer', data)).waitUntilFinished(events);
      },
    }),

    async server({ concurrency }) {
      const options = {
        connection,
        concurrency: Math.ceil(concurrency / workers.length),
        autorun: false,
        // Set here, it is not stored with every job.
        removeOnComplete: { count: 0 },
      };
      const consumers = workers.map(
        ({ queue }) => new Worker(queue, async (job) => perform(job.data), options),
      );
      await Promise.all(consumers.map((consumer) => consumer.waitUntilReady()));
      return {
        start() {
          for (const consumer of consumers) consumer.run();
        },
        stop: () => Promise.all(consumers.map((consumer) => consumer.close())),
      };
    },
  };
}
