// Jobs that an operator keeps holding, throttling and rerouting. Every rule expires, since its maker may be
// killed, and half are released before that.
import { setTimeout as sleep } from 'node:timers/promises';

const LIFETIME = 600;
const RULES = [
  ['hold', {}],
  ['hold', { releaseRate: '200/s' }],
  ['throttle', { concurrency: 1 }],
  ['throttle', { rate: '2/50ms' }],
  ['reroute', { to: 'golf' }],
  ['reroute', { to: 'default' }],
];

let isOperating = false;

export function define(app) {
  return app.worker({ name: 'Ruled', perform() {} });
}

export function produce({ app, workers: Ruled, random, offer }) {
  if (!isOperating) void operate(app.admin, random.pick(RULES), random.pick([true, false]));
  return offer(5, (ids) => Ruled.performBulk(ids.map((id) => [id])));
}

async function operate(admin, [action, options], releases) {
  isOperating = true;
  try {
    const rule = { selector: 'worker_name=Ruled', for: `${LIFETIME}ms`, force: true, ...options };
    const { id } = await admin[action](rule);
    await sleep(LIFETIME / 2);
    if (releases) await admin.release(id);
  } catch (error) {
    if (!['REDIS_UNAVAILABLE', 'CLOSED'].includes(error.code)) throw error;
  }
  isOperating = false;
}
