import { now } from '../harness/clock.js';
import { sizedByTime, spawnPair } from '../harness/passes.js';
import { payload } from '../harness/payload.js';
import { timesBetter } from '../harness/targets.js';

export const method = `Each caller enqueues a job and awaits its return value, again and again, from a server in
  another process. Both libraries keep results for an hour. BullMQ waits with waitUntilFinished.`;

export const cases = [1, 50].map((callers) => ({
  name: callers === 1 ? 'one caller' : `${callers} callers`,
  callers,
  libraries: ['yardmaster', 'bullmq'],
  rows: [{ figure: 'rate', label: 'results/s', better: 'higher', targets: [timesBetter(1.5, 'bullmq')] }],
}));

export async function run(trial, { callers }) {
  const { producer, server } = await spawnPair(trial);
  await server.call('serveResults', { concurrency: callers });
  return sizedByTime(trial, (jobs) => producer.call('askForResults', { jobs, callers }));
}

let ask;

export const actions = {
  async serveResults(client, { concurrency }) {
    await client.results().serve({ concurrency, answer: ({ id }) => ({ id }) });
  },

  async askForResults(client, { jobs, callers }) {
    ask ??= await client.results().caller();
    let sent = 0;
    async function call() {
      while (sent < jobs) {
        const id = sent++;
        if ((await ask(payload(id))).id !== id) throw new Error(`job ${id} gave a wrong result`);
      }
    }
    const startedAt = now();
    await Promise.all(Array.from({ length: callers }, call));
    return { rate: (jobs * 1000) / (now() - startedAt) };
  },
};
