import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { Yardmaster } from 'yardmaster';
import { RedisProxy } from '../test/support/proxy.js';
import { RedisServer } from '../test/support/redis-server.js';
import { now, openLedger } from './ledger.js';
import { Member } from './member.js';

const START_ATTEMPTS = 5;
/** A poison job that has not died by then is left for the audit to report. */
const LONGEST_POISONING = 180_000;

/** A small production: one Redis, and the servers and producers around it. */
export class Site {
  /** Every process there has been. */
  members = [];
  /** The times `{ from, to }` between which Redis was certainly away. */
  outages = [];
  /** The replacements of servers that ended by themselves. */
  restarts = [];
  #poisons = 0;

  static async open(settings) {
    const site = new Site();
    site.settings = settings;
    // It writes before it answers, so killing it loses nothing. Only a crash of the machine needs fsync.
    site.redisServer = await RedisServer.start(
      '--appendonly',
      'yes',
      '--appendfsync',
      'no',
      '--maxmemory-policy',
      'volatile-lru',
    );
    site.redis = new Redis(site.redisServer.url, { maxRetriesPerRequest: null, retryStrategy: () => 100 });
    site.redis.on('error', () => {});
    site.app = new Yardmaster({ redis: site.redisServer.url, logger: false });
    site.record = openLedger(settings.folder, 'harness');
    return site;
  }

  get acknowledged() {
    return this.members.reduce((sum, member) => sum + member.acknowledged, 0);
  }

  living(role) {
    return this.members.filter((member) => !member.endedBy && (!role || member.role === role));
  }

  /** A server does not start while Redis is away, so this tries again, as a supervisor would. */
  async start(role) {
    for (let attempt = 1; attempt <= START_ATTEMPTS; attempt++) {
      const proxy = await RedisProxy.start(this.redisServer.port);
      const member = new Member(role, `${role}${this.members.length}`, this.settings, proxy);
      this.members.push(member);
      if (await member.hasStarted) return void member.exited.then(() => this.#restart(member));
      member.endedBy = 'failing to start';
      await proxy.close();
    }
    throw new Error(`No ${role} starts. See the logs in ${this.settings.folder}.`);
  }

  #restart(member) {
    if (member.endedBy) return;
    member.endedBy = 'itself';
    this.restarts.push(Promise.all([member.proxy.close(), this.start(member.role)]));
  }

  async hasServers() {
    while (this.living('server').length === 0) await sleep(50);
  }

  /** Enqueues a job of workloads/poison.js, and waits for its death. */
  async poison(worker) {
    const id = `poison.${this.#poisons++}`;
    this.record('offered', [id], 'poison', {});
    const { written = 'yes' } = await this.app.push({ worker, args: [id] }).catch((error) => error);
    this.record('answered', [id], written);
    if (written === 'no') return sleep(500).then(() => this.poison(worker));
    const isDead = async () =>
      (await this.redis.zrange('dead', -2000, -1)).some((job) => job.includes(`"${id}"`));
    const patience = written === 'yes' ? LONGEST_POISONING : LONGEST_POISONING / 6;
    for (const until = now() + patience; now() < until && !(await isDead().catch(() => false)); )
      await sleep(250);
  }

  async close() {
    await Promise.allSettled(this.restarts);
    await this.app.close();
    await Promise.all(this.members.map((member) => member.end('SIGKILL')));
    this.redis.disconnect();
    await this.redisServer.destroy();
  }
}
