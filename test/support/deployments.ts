import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { expect, onTestFinished } from 'vitest';
import { RetryLater } from 'yardmaster';
import { latch } from './fixtures.js';
import { RedisServer } from './redis-server.js';

/** Replicas would otherwise wait five seconds for their first copy. */
export const QUICK_REPLICATION = ['--repl-diskless-sync-delay', '0'];

class Sentinel extends RedisServer {
  /** Its flags are the lines of its config file. */
  commandLine() {
    const file = join(this.dir, 'sentinel.conf');
    writeFileSync(file, this.flags.join('\n'));
    return [file, '--sentinel', '--bind', '127.0.0.1', '--port', this.port, '--dir', this.dir];
  }
}

async function lastsForTest(starting, password) {
  const server = await starting;
  server.client = new Redis(server.port, { password, lazyConnect: true }).on('error', () => {});
  onTestFinished(() => {
    server.client.disconnect();
    return server.destroy();
  });
  return server;
}

/** A Redis that lasts as long as the test, with a plain `client`. */
export function startRedis(...flags) {
  const password = flags.includes('--requirepass') ? flags[flags.indexOf('--requirepass') + 1] : undefined;
  return lastsForTest(RedisServer.start(...flags), password);
}

/** A Sentinel that watches the primary on `port` under the name "jobs". */
export function startSentinel(port, { quorum = 1, password = undefined, lines = [] } = {}) {
  const config = [`sentinel monitor jobs 127.0.0.1 ${port} ${quorum}`, ...lines];
  return lastsForTest(Sentinel.start(...config, password ? `requirepass ${password}` : ''), password);
}

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'yardmaster-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A private authority, and a certificate from it for the given names. */
export function makeCertificates(names = 'DNS:localhost') {
  const folder = tempFolder();
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2';
  const openssl = (args) =>
    execFileSync('openssl', `${request} ${args}`.split(' '), { cwd: folder, stdio: 'pipe' });
  openssl('-subj /CN=authority -keyout ca.key -out ca.pem');
  openssl(
    `-subj /CN=redis -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key -addext subjectAltName=${names}`,
  );
  const files = ['ca', 'cert', 'key'].map((name) => join(folder, `${name}.pem`));
  const [ca, cert, key] = files.map((file) => readFileSync(file));
  const settings = { 'tls-ca-cert-file': files[0], 'tls-cert-file': files[1], 'tls-key-file': files[2] };
  return { ca, cert, key, caFile: files[0], settings };
}

export function asFlags(settings) {
  return Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
}

/** Takes a job down every kind of connection: enqueue, schedule, fail, retry, and beats from the thread. */
export async function expectToWork(app) {
  const runs = [];
  let beats = 0;
  app.on('heartbeat', () => beats++);
  const Probe = app.worker({
    name: 'Probe',
    retryIn: () => '10ms',
    perform(job, word) {
      if (word === 'retried' && job.attempt === 1) throw new Error('Not yet');
      runs.push(word);
    },
  });
  const server = await app.start({ lease: '2s' });
  await Promise.all([
    Probe.performAsync('now'),
    Probe.performAsync('retried'),
    Probe.performIn('10ms', 'later'),
  ]);

  await expect.poll(() => runs.toSorted()).toEqual(['later', 'now', 'retried']);
  await expect.poll(() => beats).toBeGreaterThan(1);
  await server.stop();
}

/** Takes jobs through limits, locks and every kind of rule. */
export async function expectToControlTraffic(app) {
  const [runs, go] = [[], latch()];
  const Gated = app.worker({
    name: 'Gated',
    concurrency: { limit: 1, key: () => 'acme' },
    rateLimit: { limit: 100, per: '1s' },
    deduplicate: { until: 'executed', rerun: true },
    async perform(job, word) {
      runs.push(`${word} ${job.queue}`);
      if (runs.length === 1) throw new RetryLater('10ms', { pauseKey: true });
      await go;
    },
  });
  const [{ admin }, selector] = [app, 'worker_name=Gated'];
  const server = await app.start({ lease: '2s' });
  const hold = await admin.hold({ selector });
  await Gated.performBulk([['kept'], ['spam']]);
  await expect.poll(() => admin.rules()).toMatchObject([{ waiting: 2 }]);
  expect(await admin.drop({ selector, dryRun: true })).toMatchObject({ total: 2 });
  await admin.drop({ selector, args: { 0: 'spam' } });
  await admin.throttle({ selector, rate: '100/s' });
  await admin.reroute({ selector, to: 'golf' });
  await admin.release(hold.id, { rate: '100/s' });

  await expect.poll(() => runs).toHaveLength(2);
  await Gated.performAsync('kept');
  go.open();
  await expect.poll(() => runs).toEqual(Array(3).fill('kept golf'));
  for (const { id } of await admin.rules()) await admin.release(id);
  await server.stop();
}

/** Keeps an app's server busy with numbered jobs, and records what was acknowledged and what ran. */
export class Load {
  acknowledged = [];
  refused = [];
  runs = new Map();
  #isStopped = false;
  #feeding;

  static async on(app) {
    const load = new Load();
    const perform = (_job, number) => void load.runs.set(number, (load.runs.get(number) ?? 0) + 1);
    const Count = app.worker({ name: 'Count', perform });
    await app.start({ concurrency: 10 });
    load.#feeding = load.#feed(Count);
    onTestFinished(() => load.stop());
    await load.flows();
    return load;
  }

  /** Resolves once jobs enqueued from now on are being run. */
  async flows() {
    const mark = this.acknowledged.length + 200;
    await expect.poll(() => this.runs.has(this.acknowledged[mark]) || this.refused.at(-1)).toBe(true);
  }

  async stop() {
    this.#isStopped = true;
    await this.#feeding;
  }

  /** Stops, and checks that each job acknowledged from the `from`th on has run. */
  async expectNoneLost(from = 0) {
    await this.stop();
    await expect
      .poll(() => this.acknowledged.slice(from).filter((number) => !this.runs.has(number)))
      .toEqual([]);
  }

  get repeated() {
    return [...this.runs].filter(([, times]) => times > 1);
  }

  async #feed(Count) {
    for (let next = 0; !this.#isStopped; await new Promise((resolve) => setTimeout(resolve, 5))) {
      const enqueue = (number) =>
        (number % 5 ? Count.performAsync(number) : Count.performIn('30ms', number)).then(
          () => this.acknowledged.push(number),
          (error) => this.refused.push(error),
        );
      await Promise.all(Array.from({ length: 10 }, () => enqueue(next++)));
    }
  }
}
