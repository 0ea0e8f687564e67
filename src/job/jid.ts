import { createHash, randomBytes } from 'node:crypto';
import { matching, type Reader } from '../support/options.js';

const JID_LENGTH = 24;
/** Making random bytes costs more than the rest of an enqueue, so they are made for many jobs. */
const JIDS_PER_POOL = 256;
/** In milliseconds: less than it takes to restore a process from a snapshot. */
const POOL_LIFETIME = 10;

let pool = '';
let used = 0;
let filledAt = 0;

/** An id that no other process makes, not even a clone from the same memory snapshot, as on Lambda SnapStart. */
export function newJid(): string {
  const now = Date.now();
  if (used === pool.length || Math.abs(now - filledAt) > POOL_LIFETIME) {
    // Clones may share the state of Node's generator, but not their clocks.
    pool = createHash('shake256', { outputLength: (JIDS_PER_POOL * JID_LENGTH) / 2 })
      .update(randomBytes(32))
      .update(`${process.pid} ${now} ${process.hrtime.bigint()}`)
      .digest('hex');
    [used, filledAt] = [0, now];
  }
  used += JID_LENGTH;
  return pool.slice(used - JID_LENGTH, used);
}

/** Another client's jids need not look like ours. */
export const readJid: Reader<string> = matching(/^[!-~]{1,200}$/, 'what performAsync() resolved to');
