// Decides whether a run may be repeated. It goes by what crossed the network, so it needs no allowance for
// a busy machine, and owes nothing to what a server says of itself.
import { now } from './ledger.js';

export const LEASE = 2000;

/** Returns the leases that a server has held, oldest first, and keeps the list up to date. */
export function watchLeases(proxy) {
  const leases = [];
  proxy.on('request', (call) => {
    call.sentAt = now();
  });
  proxy.on('reply', ({ name, args, reply, sentAt }) => {
    if ((name !== 'beat' && name !== 'turn') || reply instanceof Error) return;
    const identity = name === 'beat' ? args[0] : JSON.parse(args[0]).identity;
    let lease = leases.find((known) => known.identity === identity);
    if (!lease) {
      lease = { identity, since: now(), renewedAt: sentAt, lastTurn: 0, turnTimes: [], beatTimes: [] };
      leases.push(lease);
    }
    if (name === 'beat') {
      lease.beatTimes.push(sentAt);
      if (!JSON.parse(reply).recovered) lease.renewedAt = sentAt;
    } else if (reply[0] !== 'refused' && reply[1] > lease.lastTurn) {
      lease.lastTurn = reply[1];
      lease.turnTimes.push(now());
    }
  });
  return leases;
}

/** Why the guarantees let this run's job run again, if they do. `outages` are Redis's own. */
export function causeForRepeat(run, { leases, endedBy }, outages) {
  const index = leases.findLastIndex(({ turnTimes }) => turnTimes[0] <= run.start);
  const [lease, next] = leases.slice(index);
  // One turn may have been on its way when the run ended. The one after that told Redis the outcome.
  if (run.outcome !== 'aborted' && lease.turnTimes.at(-2) > run.end) return undefined;
  if (next) return wasCutOff(lease.renewedAt, next.since, outages) ? 'cut off for a lease' : undefined;
  return { SIGKILL: 'killed', SIGTERM: 'shut down', itself: 'ended by a poison job' }[endedBy];
}

/** Whether a server beat too rarely while nobody read its output, with nothing else in its way. */
export function wasStalled({ leases, stalls, partitions }, outages) {
  const beats = leases.flatMap(({ beatTimes }) => beatTimes);
  return stalls.some(({ from, to }) => {
    const isExcused = [...partitions, ...outages].some(
      (other) => other.from - LEASE < to && other.to + LEASE > from,
    );
    const wasAlive = beats[0] < from && beats.at(-1) > to;
    return wasAlive && !isExcused && !beats.some((time) => time > from + LEASE / 2 && time < to);
  });
}

/** Whether a whole lease passed between these times while Redis was there, blips aside. */
function wasCutOff(from, to, outages) {
  let start = from;
  for (const outage of outages) {
    if (outage.to - outage.from < LEASE / 2 || outage.to < from || outage.from > to) continue;
    if (outage.from - start >= LEASE) return true;
    start = outage.to;
  }
  return to - start >= LEASE;
}
