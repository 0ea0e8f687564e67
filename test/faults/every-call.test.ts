import { Fatal } from 'yardmaster';
import { rubyJob } from '../support/control.js';
import { latch } from '../support/fixtures.js';
import { leftovers } from '../support/leftovers.js';
import { range, test } from './fleet.js';

/** Every kind of call that a client and a server make in the story below. Any that is added is broken too. */
const CALLS = ['hello', 'enqueue', 'beat', 'turn', 'blpop', 'subscribe', 'promote', 'recover', 'trim-dead'];

/**
 * Breaks each call at its `request` or `reply`, and spares its resends until one is answered. What `fault`
 * returns is called then. Returns the kinds of call broken so far.
 */
function breakEveryCall(proxy, event, fault) {
  const [kinds, unanswered] = [new Set(), new Map()];
  const keyOf = ({ name, args }) => JSON.stringify([name, args]);
  const didNotRun = ({ reply }) => reply?.message?.startsWith('NOSCRIPT');
  // A resent turn is followed by another, so a server that never heard this reply would never be idle.
  const foundNothing = ({ reply, args }) =>
    reply?.[0] === 'drained' && reply[2].length === 0 && JSON.parse(args[1]).processed === 0;
  proxy.on(event, (call) => {
    if (unanswered.has(keyOf(call)) || didNotRun(call) || foundNothing(call)) return;
    // A broken subscription is made again at once, and then wakes whatever may have missed a notice.
    if (call.name === 'subscribe' && kinds.has('subscribe')) return;
    kinds.add(call.name);
    unanswered.set(keyOf(call), fault(call.wire));
  });
  proxy.on('reply', (call) => {
    if (!call.wire.isOpen || didNotRun(call)) return;
    unanswered.get(keyOf(call))?.();
    unanswered.delete(keyOf(call));
  });
  return kinds;
}

const FAULTS = {
  'every request is lost once': (proxy) => breakEveryCall(proxy, 'request', (wire) => wire.cut()),
  'every reply is lost once': (proxy) => breakEveryCall(proxy, 'reply', (wire) => wire.cut()),
  'every request arrives just after its resend': (proxy) =>
    breakEveryCall(proxy, 'request', (wire) => wire.delay()),
  'every request arrives long after its resend': (proxy, stragglers) =>
    breakEveryCall(proxy, 'request', (wire) => void stragglers.push(wire.delay())),
};

for (const [name, inject] of Object.entries(FAULTS)) {
  test.concurrent(`no job is lost, repeated or stranded when ${name}`, async ({
    fleet,
    newApp,
    proxy,
    redis,
    expect,
  }) => {
    // A server dies holding three jobs, and another has crashed too often.
    await fleet.push('Held', range(3));
    const victim = await fleet.serve({ lease: '1s' });
    await expect.poll(() => fleet.ids('start')).toHaveLength(3);
    await victim.kill('SIGKILL');
    await redis.lpush(
      'queue:default',
      rubyJob('Held', 'poison', { args: [-1], crashes: 3, traced_crashes: 3 }),
    );

    const stragglers = [];
    const broken = inject(proxy, stragglers);
    const app = newApp({ redis: proxy.url });
    const [runs, deaths, shutdown] = [[], [], latch()];
    const worker = (name, act = () => {}) =>
      app.worker({
        name,
        retryIn: () => '10ms',
        perform(job, id) {
          runs.push(id);
          return act(job);
        },
      });
    const Plain = worker('Held');
    const Flaky = worker('Flaky', (job) => job.attempt === 1 && Promise.reject(new Error('once')));
    const Doomed = worker('Doomed', () => Promise.reject(new Fatal('for good')));
    const Endless = worker('Endless', () => shutdown);
    app.on('death', (job) => deaths.push(job.args[0]));

    const server = await app.start({ concurrency: 5 });
    await Endless.performAsync(3);
    await Doomed.performAsync(4);
    await Flaky.performAsync(5);
    await Plain.performIn('50ms', 6);
    await app.enqueue([Plain.job(7), Plain.job(8)]);
    await Plain.performBulk(range(1491, 9).map((id) => [id]));
    await expect.poll(() => [...broken]).toEqual(expect.arrayContaining(CALLS));
    await expect.poll(() => redis.get('stat:processed')).toBe('1500');
    await expect.poll(() => deaths.toSorted()).toEqual([-1, 4]);
    for (const deliver of stragglers.splice(0)) await deliver();
    await server.stop();
    await expect.poll(() => leftovers(redis)).toEqual(['queue:default']);
    for (const deliver of stragglers.splice(0)) await deliver();

    expect(runs.toSorted((a, b) => a - b)).toEqual([...range(6), ...range(1495, 5)]);
    expect(await redis.queued('default')).toMatchObject([{ class: 'Endless' }]);
    expect(await redis.zcard('dead')).toBe(2);
    expect(await redis.mget('stat:processed', 'stat:failed')).toEqual(['1500', '2']);
  });
}
