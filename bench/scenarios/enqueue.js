import { now } from '../harness/clock.js';
import { sizedByTime } from '../harness/passes.js';
import { payloads } from '../harness/payload.js';
import { timesBetter } from '../harness/targets.js';

export const method = `One process enqueues, sized by time, until Redis has acknowledged every job. A caller waits
  for each job before it sends the next.`;

const rows = (times) => [
  { figure: 'rate', label: 'jobs/s', better: 'higher', targets: [timesBetter(times, 'bullmq')] },
  { figure: 'jobs', label: 'jobs timed' },
];

export const cases = [
  { name: 'bulk', rows: rows(8) },
  { name: '100 callers', callers: 100, rows: rows(4) },
  { name: 'one caller', callers: 1, rows: rows(1.2) },
];

export async function run(trial, { callers }) {
  const producer = await trial.spawn('producer');
  let total = 0;
  return sizedByTime(trial, async (jobs) => {
    const rate = await producer.call('enqueueAll', { jobs, callers });
    total += jobs;
    await trial.redis.expectJobs(total);
    return { rate };
  });
}

export const actions = {
  async enqueueAll(client, { jobs, callers }) {
    const all = payloads(jobs);
    let next = 0;
    async function caller() {
      while (next < jobs) await client.enqueue(0, all[next++]);
    }
    const startedAt = now();
    await (callers ? Promise.all(Array.from({ length: callers }, caller)) : client.enqueueBulk(0, all));
    return (jobs * 1000) / (now() - startedAt);
  },
};
