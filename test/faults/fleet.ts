import { fileURLToPath } from 'node:url';
import { test as base } from '../support/cli.js';
import { RedisProxy } from '../support/proxy.js';

export const appFile = (name) => fileURLToPath(new URL(`apps/${name}.js`, import.meta.url));

/** Long enough that a busy test machine does not let it run out. */
export const LEASE = 3000;

/** Servers in processes of their own, running apps/jobs.js, and what their jobs have reported. */
class Fleet {
  constructor(project, app) {
    this.project = project;
    this.app = app;
  }

  /** Starts `yardmaster run`. `options` are the app's. */
  serve(options = {}, env = {}) {
    return this.project.serve(['-r', appFile('jobs')], { ...environment(options), ...env });
  }

  embed(options = {}) {
    return this.project.node([appFile('embedded')], environment(options)).prints(/Serving/);
  }

  /** Enqueues a job for each id, with `args` after it. */
  push(worker, ids, ...args) {
    return Promise.all(ids.map((id) => this.app.push({ worker, args: [id, ...args] })));
  }

  /** Lets every `Held` job end. */
  release() {
    this.project.write({ released: '' });
  }

  /** The ids of the jobs that reported `event`, once for each time, in ascending order. */
  ids(event, servers = this.project.children) {
    const reports = [servers].flat().flatMap(({ logs }) => logs.filter((line) => line.event === event));
    return reports.map(({ id }) => id).sort((a, b) => a - b);
  }
}

function environment(options) {
  return { OPTIONS: JSON.stringify({ lease: `${LEASE}ms`, ...options }) };
}

export function range(count, from = 0) {
  return Array.from({ length: count }, (_, index) => from + index);
}

/** The lines of a log whose message matches. */
export function saying(lines, pattern) {
  return lines.filter(({ msg }) => pattern.test(msg));
}

export const test = base.extend({
  fleet: ({ project, app }, use) => use(new Fleet(project, app)),

  proxy: async ({ redisServer }, use) => {
    const proxy = await RedisProxy.start(redisServer.port);
    await use(proxy);
    await proxy.close();
  },
});
