import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { leftovers } from '../test/support/leftovers.js';
import { audit } from './checks.js';
import { wreakHavoc } from './havoc.js';
import { Ledger, now } from './ledger.js';
import { Site } from './site.js';
import { WORKLOADS } from './workloads.js';

const DIST = fileURLToPath(new URL('../dist', import.meta.url));
const SERVERS = 3;
const PRODUCERS = 2;
/** With no progress for this long, whatever remains in Redis is stranded. */
const DRAIN_PATIENCE = 20_000;

/**
 * One run: load and faults for `minutes`, or until `jobs` are acknowledged, and in any case until each fault
 * has struck once. Then calm until Redis is drained, and the audit. `dist` is the build to put on trial.
 */
export async function runChaos({ seed, minutes, jobs, rate, faults, dist = DIST, signal, log }) {
  const folder = mkdtempSync(join(tmpdir(), 'yardmaster-chaos-'));
  const site = await Site.open({ folder, dist, seed, rate: rate / PRODUCERS });
  try {
    await Promise.all(Array.from({ length: SERVERS }, () => site.start('server')));
    await Promise.all(Array.from({ length: PRODUCERS }, () => site.start('producer')));
    const start = now();
    const isEnough = () => (jobs ? site.acknowledged >= jobs : now() - start >= minutes * 60_000);
    const struck = await wreakHavoc(site, { seed, faults, isEnough, signal, log });

    await stopAll(site, 'producer');
    for (const workload of WORKLOADS.values()) await workload.calm?.(site.app);
    await drain(site);
    await Promise.all(site.restarts);
    await stopAll(site, 'server');
    const seconds = Math.round((now() - start) / 1000);

    const dead = (await site.redis.zrange('dead', 0, -1)).map((entry) => JSON.parse(entry));
    const evidence = {
      site,
      dead,
      leftovers: await leftovers(site.redis, { afterFaults: true }),
      ledger: await Ledger.read(folder),
    };
    const { violations, figures } = audit(evidence);
    if (violations.length === 0) rmSync(folder, { recursive: true });
    return { violations, figures: { seconds, ...figures }, faults: struck, folder };
  } finally {
    await site.close();
  }
}

function stopAll(site, role) {
  return Promise.all(site.living(role).map((member) => member.end('SIGTERM')));
}

/** Waits until Redis holds nothing but the living servers' own records. */
async function drain(site) {
  let progress = { at: now() };
  while (now() - progress.at < DRAIN_PATIENCE) {
    const identities = site.living('server').map(({ leases }) => leases.at(-1)?.identity);
    const records = identities.flatMap((id) => [
      id,
      `${id}:work`,
      `${id}:workers`,
      `yardmaster:process:${id}`,
    ]);
    const expected = new Set(['processes', 'yardmaster:leases', ...records]);
    if ((await leftovers(site.redis, { afterFaults: true })).every((key) => expected.has(key))) return;
    const processed = await site.redis.get('stat:processed');
    if (processed !== progress.processed) progress = { at: now(), processed };
    await sleep(200);
  }
}
