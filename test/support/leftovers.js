/** What may stay in Redis once every job has ended and every server has stopped. */
const LASTING =
  /^(queues|dead|stat:.*|yardmaster:(format|epoch|deaths|pulse-until|expiries|crons|batches|batch:\w+:failed|cancelled|bell:.*|rules:(version|history)))$/;
/** These may too, as long as they are set to expire. */
const EXPIRING =
  /^yardmaster:(promoting|manifests|audit|strays|batch:\w+|(cancelled|result|cron|client|survived|manifest|edit|starts|gate|stats):.*)$/;
/** So may a migration's lock and receipt, but only if it was killed or cut off. */
const OF_A_MIGRATION = /^yardmaster:migration(:|$)/;

/** When Redis or a server will delete the key, in milliseconds since 1970. Negative if it has gone. */
export async function expiryOf(redis, key) {
  const own = await redis.call('PEXPIRETIME', key);
  if (own !== -1) return own;
  const listed = await redis.zscore('yardmaster:expiries', key);
  return listed ? Number(listed) : (await redis.exists(key)) ? Infinity : -2;
}

/** The keys that should have gone. */
export async function leftovers(redis, { afterFaults = false } = {}) {
  const found = [];
  for (const key of await redis.keys('*')) {
    const mayExpire = EXPIRING.test(key) || (afterFaults && OF_A_MIGRATION.test(key));
    const mayStay = LASTING.test(key) || (mayExpire && (await expiryOf(redis, key)) < Infinity);
    if (!mayStay) found.push(key);
  }
  return found;
}
