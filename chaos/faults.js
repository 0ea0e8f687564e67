// What goes wrong. Faults of one lane follow each other, and the lanes overlap.
import { setTimeout as sleep } from 'node:timers/promises';
import { LEASE } from './leases.js';
import { now } from './ledger.js';
import { Random } from './random.js';

/** From a blip to longer than a lease, and than an enqueue waits. */
const aWhile = (random) => sleep(random.between(0, random.pick([LEASE / 4, 2 * LEASE, 3.5 * LEASE])));

const fault = (lane, strike) => ({ lane, strike });

export const FAULTS = {
  kill: fault('process', (site, random) => replace(site, random.pick(site.living('server')), 'SIGKILL')),

  'kill-producer': fault('process', (site, random) =>
    replace(site, random.pick(site.living('producer')), 'SIGKILL'),
  ),

  deploy: fault('process', async (site) => {
    for (const server of site.living('server')) await replace(site, server, 'SIGTERM');
  }),

  pause: fault('process', async (site, random) => {
    const { process } = random.pick(site.living());
    process.kill('SIGSTOP');
    await aWhile(random);
    process.kill('SIGCONT');
  }),

  'stalled-log': fault('process', async (site, random) => {
    const member = random.pick(site.living('server'));
    member.process.stdout.pause();
    await record(member.stalls, sleep(2 * LEASE));
    member.process.stdout.resume();
  }),

  poison: fault('job', (site) => site.poison('Killer')),

  'stray-rejection': fault('job', (site) => site.poison('Stray')),

  cut: fault('network', (site, random) => partition(site, random, 'refusing')),

  silence: fault('network', (site, random) => partition(site, random, 'silent')),

  'lost-replies': fault('network', (site, random) => breakSome(site, random, 'reply', (wire) => wire.cut())),

  'late-requests': fault('network', (site, random) => breakSome(site, random, 'request', deliverLate)),

  'redis-restart': fault('redis', async (site, random) => {
    await site.redisServer.stop(random.pick(['SIGTERM', 'SIGKILL']));
    await record(site.outages, aWhile(random));
    await site.redisServer.start();
  }),

  'redis-pause': fault('redis', async (site, random) => {
    site.redisServer.child.kill('SIGSTOP');
    await record(site.outages, aWhile(random));
    site.redisServer.child.kill('SIGCONT');
  }),

  // Its policy is volatile-lru, so it evicts every key that has a TTL, and then refuses enqueues.
  'redis-full': fault('redis', async (site, random) => {
    await site.redis.config('SET', 'maxmemory', 1);
    await aWhile(random);
    await site.redis.config('SET', 'maxmemory', 0);
  }),
};

/** Adds the times `{ from, to }` of a wait to a list. */
async function record(periods, wait) {
  const from = now();
  await wait;
  periods.push({ from, to: now() });
}

async function replace(site, member, signal) {
  // A poison job may have been quicker.
  if (member.endedBy) return;
  await Promise.all([member.end(signal), site.start(member.role)]);
}

async function partition(site, random, mode) {
  const { proxy, partitions } = random.pick(site.living());
  proxy.partition(mode);
  await record(partitions, aWhile(random));
  proxy.restore();
}

/** For a second and a half, breaks one message in five of every process. */
async function breakSome(site, random, event, breakWire) {
  // Traffic differs from run to run, and must not use up the draws that decide the next faults.
  const dice = new Random(random.between(0, 1e9), event);
  const underway = [];
  const listener = ({ wire }) => dice.between(1, 5) === 1 && underway.push(breakWire(wire, dice));
  const proxies = site.living().map(({ proxy }) => proxy.on(event, listener));
  await sleep(1500);
  for (const proxy of proxies) proxy.off(event, listener);
  await Promise.all(underway);
}

async function deliverLate(wire, dice) {
  const deliver = wire.delay();
  await sleep(dice.between(0, 1000));
  await deliver();
}
