import { randomBytes } from 'node:crypto';
import { matching, type Reader } from '../support/options.js';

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

/** Another client's jids need not look like ours. */
export const readJid: Reader<string> = matching(/^[!-~]{1,200}$/, 'what performAsync() resolved to');
