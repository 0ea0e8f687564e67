// A target judges a row: `{ better, medians }`. Its verdict is undefined when a library that it needs was not run.
import { LIBRARIES, PEERS } from '../libraries/index.js';

/** How many times better than the peer's our median is. Below 1, the peer wins. */
export function advantage({ better, medians }, peer) {
  const { yardmaster: ours, [peer]: theirs } = medians;
  if (better === undefined || ours === undefined || theirs === undefined) return undefined;
  return better === 'higher' ? ours / theirs : theirs / ours;
}

function againstPeers(text, peers, isEnough) {
  return {
    text,
    isMet(row) {
      const advantages = peers.map((peer) => advantage(row, peer));
      return advantages.includes(undefined) ? undefined : advantages.every(isEnough);
    },
  };
}

function againstBound(text, isWithin) {
  return {
    text,
    isMet: ({ medians }) => ('yardmaster' in medians ? isWithin(medians.yardmaster) : undefined),
  };
}

export const timesBetter = (times, peer) =>
  againstPeers(`${times}x ${LIBRARIES[peer]}`, [peer], (ratio) => ratio >= times);

export const timesBestPeer = (times) =>
  againstPeers(`${times}x the best peer`, PEERS, (ratio) => ratio >= times);

export const betterThan = (peer) =>
  againstPeers(`better than ${LIBRARIES[peer]}`, [peer], (ratio) => ratio > 1);

export const under = (bound) => againstBound(`under ${bound}`, (ours) => ours < bound);

export const atMost = (bound) => againstBound(`at most ${bound}`, (ours) => ours <= bound);

export const atLeast = (bound) => againstBound(`at least ${bound}`, (ours) => ours >= bound);
