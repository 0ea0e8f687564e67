import { Redis } from 'ioredis';
import { RedisProxy } from '../test/support/proxy.js';
import { RedisServer } from '../test/support/redis-server.js';
import { now } from './ledger.js';
import { Member } from './member.js';

const START_ATTEMPTS = 5;

/** A small production: one Redis, and the servers and producers around it. */
export class Site {
  /** Every process there has been. */
  members = [];
  /** The times `{ from, to }` between which Redis was certainly away. */
  outages = [];

  static async open(settings) {
    const site = new Site();
    site.settings = settings;
    // It writes before it answers, so killing it loses nothing. Only a crash of the machine needs fsync.
    site.redisServer = await RedisServer.start('--appendonly', 'yes', '--appendfsync', 'no');
    site.redis = new Redis(site.redisServer.url, { maxRetriesPerRequest: null, retryStrategy: () => 100 });
    site.redis.on('error', () => {});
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
      if (await member.hasStarted) return;
      member.endedBy = 'failing to start';
      await proxy.close();
    }
    throw new Error(`No ${role} starts. See the logs in ${this.settings.folder}.`);
  }

  /** Records that Redis is away while `wait` lasts. */
  async outage(wait) {
    const from = now();
    await wait;
    this.outages.push({ from, to: now() });
  }

  async close() {
    await Promise.all(this.members.map((member) => member.end('SIGKILL')));
    this.redis.disconnect();
    await this.redisServer.destroy();
  }
}
