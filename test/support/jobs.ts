/** A job as another client would write it. */
export const job = (n, fields = {}) =>
  JSON.stringify({ class: 'Webhook', jid: `j${n}`, args: [n], queue: 'default', ...fields });

export const jobsOf = (length, fields = (_n) => ({})) => Array.from({ length }, (_, n) => job(n, fields(n)));

/** The first is next to run. */
export async function fillQueue(redis, queue, jobs) {
  await redis.sadd('queues', queue);
  for (let at = 0; at < jobs.length; at += 5000)
    await redis.lpush(`queue:${queue}`, jobs.slice(at, at + 5000));
  return jobs;
}

export async function fillSet(
  redis,
  set,
  jobs,
  score = (n) => (set === 'dead' ? Date.now() / 1000 - 1e5 : 4e9) + n,
) {
  const members = jobs.flatMap((each, n) => [score(n), each]);
  for (let at = 0; at < members.length; at += 5000) await redis.zadd(set, members.slice(at, at + 5000));
  return jobs;
}

export const rawQueue = async (redis, queue = 'default') =>
  (await redis.lrange(`queue:${queue}`, 0, -1)).reverse();

export const jidOf = (json) => JSON.parse(json).jid;

/** The jids of every page of a search. `between` runs after each. */
export async function searchAll(admin, query = {}, between = (_page) => {}) {
  const jids = [];
  for (let cursor; cursor !== null; ) {
    const page = await admin.jobs({ limit: 1000, ...query, cursor });
    jids.push(...page.jobs.map(({ jid }) => jid));
    cursor = page.cursor;
    await between(page);
  }
  return jids;
}
