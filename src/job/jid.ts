import { randomBytes } from 'node:crypto';

const JID_LENGTH = 24;
/** Asking for random bytes costs more than the rest of an enqueue, so they are fetched for many jobs. */
const JIDS_PER_POOL = 256;

let pool = '';
let used = 0;

export function newJid(): string {
  if (used === pool.length) {
    pool = randomBytes((JIDS_PER_POOL * JID_LENGTH) / 2).toString('hex');
    used = 0;
  }
  used += JID_LENGTH;
  return pool.slice(used - JID_LENGTH, used);
}
