export const range = (length) => Array.from({ length }, (_, n) => n);
export const tick = () => new Promise(setImmediate);

const GATE_KEYS = /:(gate|gated|line|lines|listed|ready|limits|waiting|permits|rescan|lock|twin)\b/;

/** The keys of gates and locks, which should all go with the last job and the last rule. */
export async function gateKeys(redis) {
  return (await redis.keys('*')).filter((key) => GATE_KEYS.test(key));
}

/** How many jobs wait at gates, by queue. */
export async function parked(redis) {
  const counts = Object.entries(await redis.hgetall('yardmaster:gated'));
  return Object.fromEntries(counts.map(([queue, count]) => [queue, Number(count)]));
}

/** The shortest time in which more than `limit` of these started. */
export function shortestWindow(starts, limit) {
  const sorted = starts.toSorted((a, b) => a - b);
  return Math.min(...sorted.slice(limit).map((start, n) => start - sorted[n]));
}

/** Pushes jobs as Ruby would, ringing no bell. */
export function pushForeign(redis, worker, argLists, fields = {}) {
  const jobs = argLists.map((args) => ({ class: worker, args, jid: crypto.randomUUID(), ...fields }));
  return redis.lpush('queue:default', ...jobs.map((job) => JSON.stringify(job)));
}
