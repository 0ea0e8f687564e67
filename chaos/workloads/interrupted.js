// Jobs that are not meant to finish their first attempt: they time out, are cancelled, or expire.
import { setTimeout as sleep } from 'node:timers/promises';

export function define(app) {
  return app.worker({
    name: 'Interrupted',
    retry: 1,
    retryIn: () => '50ms',
    // Longer than any run, so a job that nothing interrupts counts as lost.
    perform: (job) => job.attempt === 1 && sleep(3_600_000, undefined, { signal: job.signal }),
  });
}

export function produce({ app, workers: Interrupted, random, offer }) {
  const fate = random.pick(['timeout', 'cancel', 'expiry']);
  const options = { timeout: { timeout: '100ms' }, expiry: { timeout: '100ms', expiresIn: '1ms' } };
  // The timeout ends a job whose cancel could not be sent.
  const Worker = Interrupted.set(options[fate] ?? { timeout: '1s' });
  const pause = random.between(0, 20);
  async function enqueue([id]) {
    const jid = await Worker.performAsync(id);
    if (fate !== 'cancel') return;
    await sleep(pause);
    await app.admin.cancel(jid).catch(() => {});
  }
  return offer(1, enqueue, { fate });
}

export function isDone({ offer, runs, dead }) {
  if (dead) return false;
  const hasSucceeded = runs.some(({ outcome }) => outcome === 'succeeded');
  // A job that has started does not expire.
  return hasSucceeded || offer.note.fate === 'cancel' || (offer.note.fate === 'expiry' && runs.length === 0);
}
