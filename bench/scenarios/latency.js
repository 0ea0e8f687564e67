import { trickleDelays } from '../harness/passes.js';
import { percentile } from '../harness/statistics.js';
import { timesBetter } from '../harness/targets.js';

const warmUp = { jobs: 800, gap: 1 };
const timed = { jobs: 300, gap: 5 };

export const method = `From the call that enqueues a job to its start on an idle server in another process:
  ${timed.jobs} jobs, ${timed.gap} ms apart.`;

export const cases = [
  {
    rows: [
      { figure: 'p50', label: 'p50, ms', better: 'lower', targets: [timesBetter(1.2, 'bullmq')] },
      { figure: 'p99', label: 'p99, ms', better: 'lower' },
    ],
  },
];

export async function run(trial) {
  const delays = await trickleDelays(trial, { warmUp, timed, serverOptions: { concurrency: 10 } });
  return { p50: percentile(delays, 50), p99: percentile(delays, 99) };
}
