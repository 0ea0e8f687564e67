import { setTimeout as sleep } from 'node:timers/promises';
import { FAULTS } from './faults.js';
import { now } from './ledger.js';
import { Random } from './random.js';

/** The shortest and the longest calm before each fault of a lane, in milliseconds. */
const LANES = { process: [200, 1500], network: [200, 1000], redis: [2000, 8000], job: [1000, 20_000] };

/** Goes on until `isEnough()` and each of `faults` has struck. Resolves to how often each did. */
export async function wreakHavoc(site, { seed, faults = Object.keys(FAULTS), isEnough, signal, log }) {
  const start = now();
  const struck = Object.fromEntries(faults.map((name) => [name, 0]));

  async function runLane([lane, calm]) {
    const names = faults.filter((name) => FAULTS[name].lane === lane);
    if (names.length === 0) return;
    const random = new Random(seed, lane);
    const isOver = () => signal?.aborted || (isEnough() && names.every((name) => struck[name] > 0));
    for (const name of random.deal(names)) {
      for (const until = now() + random.between(...calm); now() < until && !isOver(); ) await sleep(50);
      if (isOver()) return;
      log?.(`${((now() - start) / 1000).toFixed(1)} s, ${site.acknowledged} jobs: ${name}`);
      await site.hasServers();
      await FAULTS[name].strike(site, random);
      struck[name]++;
    }
  }

  await Promise.all(Object.entries(LANES).map(runLane));
  return struck;
}
