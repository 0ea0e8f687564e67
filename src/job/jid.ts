import { createHash, randomBytes } from 'node:crypto';
import { closeSync, openSync, readSync } from 'node:fs';
import { matching, type Reader } from '../support/options.js';

const JID_LENGTH = 24;
/** Making random bytes costs more than the rest of an enqueue, so under load they are made for many jobs. */
const [SMALL_POOL, LARGE_POOL] = [32 * JID_LENGTH, 512 * JID_LENGTH];

let pool = '';
let used = 0;
let filledAt = 0;
const seed = randomBytes(32);

/**
 * An id that no other process makes, not even one that was restored from the same memory snapshot, as on Lambda
 * SnapStart. Clones share the pool, so it lasts for a millisecond.
 */
export function newJid(): string {
  const now = Date.now();
  if (used === pool.length || now !== filledAt) {
    pool = randomHex(used === pool.length ? LARGE_POOL : SMALL_POOL);
    [used, filledAt] = [0, now];
  }
  used += JID_LENGTH;
  return pool.slice(used - JID_LENGTH, used);
}

/** Clones share Node's generator too. They differ in the kernel's, if it knows of the snapshot, and in their clocks. */
function randomHex(length: number): string {
  try {
    const device = openSync('/dev/urandom', 'r');
    readSync(device, seed);
    closeSync(device);
  } catch {
    seed.set(randomBytes(seed.length));
  }
  const moment = `${process.pid} ${Date.now()} ${process.hrtime.bigint()}`;
  return createHash('shake256', { outputLength: length / 2 })
    .update(seed)
    .update(moment)
    .digest('hex');
}

/** Another client's jids need not look like ours. */
export const readJid: Reader<string> = matching(/^[!-~]{1,200}$/, 'what performAsync() resolved to');
