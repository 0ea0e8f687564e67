import { once } from 'node:events';
import { createServer } from 'node:http';
import { now } from '../harness/clock.js';
import { median } from '../harness/statistics.js';
import { under } from '../harness/targets.js';
import { fill } from './search.js';

const WORKERS = 552;
const VISITS = 7;

/** Each page's path, and something that it shows only if it has read the jobs. */
const PAGES = {
  overview: ['', 'tenant=acme'],
  queue: ['queue?name=default', 'tenant=acme'],
  workers: ['workers', 'Worker551'],
  worker: ['worker?name=Worker0', 'Oldest wait'],
  jobs: ['jobs', 'Next page'],
  search: ['jobs?text=nowhere', 'Keep searching'],
  failures: ['failures', 'user * not found'],
  rules: ['rules', 'anything else'],
  hold: ['rule?selector=worker_name%3DWorker0&args=0.tenant%3Dacme', 'Hold ~'],
  limits: ['limits', '100,000'],
  cron: ['cron', '100,000'],
  batches: ['batches', '100,000'],
  processes: ['processes', 'serving'],
};

export const method = `A million jobs are queued, 90% of them one tenant's, and 100,000 are dead, among ${WORKERS}
  workers that have all run. Each time is the median of ${VISITS} requests over loopback, to the last byte. The search
  finds nothing, so its first page uses all the time that it is given.`;

const rows = Object.keys(PAGES).map((figure) => ({
  figure,
  label: `${figure}, ms`,
  better: 'lower',
  targets: [under(200)],
}));

export const cases = [{ name: 'pages', libraries: ['yardmaster'], rows }];

export async function run({ redis: { client }, spawn }) {
  const redis = `redis://127.0.0.1:${client.options.port}`;
  const [server, web] = await Promise.all(['server', 'web'].map((role) => spawn(role, { workerCount: 0 })));
  await server.call('runEachWorker', { redis });
  await fill(client);
  await client.sadd('queues', 'default');
  const url = await web.call('serveDashboard', { redis });

  const figures = {};
  for (const [name, [path, expected]] of Object.entries(PAGES)) {
    const times = [];
    while (times.length < VISITS) {
      const startedAt = now();
      const page = await (await fetch(url + path)).text();
      times.push(now() - startedAt);
      if (!page.includes(expected)) throw new Error(`The ${name} page does not show "${expected}"`);
    }
    figures[name] = median(times);
  }
  return figures;
}

export const actions = {
  /** It goes on serving a queue that stays empty, so the backlog stands. */
  async runEachWorker(_client, { redis }) {
    const { Yardmaster } = await import('yardmaster');
    const app = new Yardmaster({ redis, logger: false });
    const define = (_, n) => app.worker({ name: `Worker${n}`, perform() {} });
    for (const { name } of Array.from({ length: WORKERS }, define))
      await app.push({ worker: name, args: [], queue: 'beta' });
    await app.start({ queues: ['beta'] });
    while ((await app.admin.stats()).workers.some(({ processed }) => processed === 0))
      await new Promise((resolve) => app.on('heartbeat', resolve));
  },

  async serveDashboard(_client, { redis }) {
    const [{ Yardmaster }, { dashboard }] = await Promise.all([
      import('yardmaster'),
      import('yardmaster/web'),
    ]);
    const server = createServer(dashboard(new Yardmaster({ redis }), { auth: 'none' })).listen(
      0,
      '127.0.0.1',
    );
    await once(server, 'listening');
    return `http://127.0.0.1:${server.address().port}/`;
  },
};
