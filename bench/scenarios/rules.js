import { drainBacklog, sizedByTime, spawnPair } from '../harness/passes.js';
import { median } from '../harness/statistics.js';
import { atLeast } from '../harness/targets.js';

const RULES = 20;
const PAIRS = 5;

export const method = `The drain of plain jobs at concurrency 10, with no rules and with ${RULES} holds that do
  not match them, in turn in one process. The share is the median of ${PAIRS} such pairs.`;

const rows = [
  { figure: 'share', label: '% of the rate with no rules', better: 'higher', targets: [atLeast(90)] },
  { figure: 'rate', label: 'jobs/s', better: 'higher' },
];

export const cases = [
  { name: 'for other workers', scope: (n) => ({ selector: `worker_name=Other${n}` }) },
  { name: 'for other arguments', scope: (n) => ({ selector: '*', args: { '0.account': `other${n}` } }) },
].map((benchCase) => ({ ...benchCase, libraries: ['yardmaster'], rows }));

export async function run(trial, { scope }) {
  const processes = await spawnPair(trial);
  const drain = (jobs) => drainBacklog(trial, processes, { jobs, concurrency: 10 });
  const { jobs } = await sizedByTime({ seconds: trial.seconds / 2 }, drain);
  const [rates, shares] = [[], []];
  for (let pair = 0; pair < PAIRS; pair++) {
    await processes.producer.call('setHolds', { scopes: Array.from({ length: RULES }, (_, n) => scope(n)) });
    const { rate } = await drain(jobs);
    await processes.producer.call('setHolds', { scopes: [] });
    rates.push(rate);
    shares.push((100 * rate) / (await drain(jobs)).rate);
  }
  return { share: median(shares), rate: median(rates) };
}

export const actions = {
  async setHolds({ app: { admin } }, { scopes }) {
    for (const { id } of await admin.rules()) await admin.release(id);
    for (const scope of scopes) await admin.hold({ ...scope, force: true });
  },
};
