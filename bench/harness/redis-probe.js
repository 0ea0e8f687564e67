import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { now } from './clock.js';

const ACKNOWLEDGEMENT_LIMIT = 10_000;

// One script, so that a job that is moving between keys is counted once.
const COUNT_ENTRIES = `
  local length = { list = 'LLEN', zset = 'ZCARD', hash = 'HLEN', set = 'SCARD' }
  local total = 0
  for _, pattern in ipairs(ARGV) do
    for _, key in ipairs(redis.call('KEYS', pattern)) do
      total = total + redis.call(length[redis.call('TYPE', key).ok], key)
    end
  end
  return total`;

/** The harness's own view of a Redis: figures and checks come from here, and not from the library measured. */
export class RedisProbe {
  constructor(url, jobKeys) {
    this.client = new Redis(url, { retryStrategy: null });
    this.jobKeys = jobKeys;
  }

  /** The fields of one section of INFO, as text. */
  async info(section) {
    const lines = (await this.client.info(section)).split('\r\n');
    return Object.fromEntries(lines.map((line) => line.split(':')));
  }

  async cpuSeconds() {
    const { used_cpu_sys, used_cpu_user } = await this.info('cpu');
    return Number(used_cpu_sys) + Number(used_cpu_user);
  }

  async usedMemory() {
    return Number((await this.info('memory')).used_memory);
  }

  /** Not counting this one. */
  async connections() {
    return Number((await this.info('clients')).connected_clients) - 1;
  }

  /** Jobs in any state: waiting, running, scheduled, failed, or finished and kept. */
  jobCount() {
    return this.client.eval(COUNT_ENTRIES, 0, ...this.jobKeys);
  }

  async expectJobs(expected) {
    const found = await this.jobCount();
    if (found !== expected) throw new Error(`Redis holds ${found} jobs where ${expected} were expected`);
  }

  /** Resolves once the completion of every job has reached Redis. */
  async emptied() {
    const deadline = now() + ACKNOWLEDGEMENT_LIMIT;
    while ((await this.jobCount()) > 0) {
      if (now() > deadline) return this.expectJobs(0);
      await sleep(1);
    }
  }

  /** Counts the commands that clients send while `wait` runs, and those that their scripts run. */
  async countCommands(wait) {
    const counts = { sent: 0, inScripts: 0 };
    const monitor = await this.client.monitor();
    monitor.on('monitor', (_time, _command, source) => counts[source === 'lua' ? 'inScripts' : 'sent']++);
    await wait().finally(() => monitor.disconnect());
    return counts;
  }

  close() {
    this.client.disconnect();
  }
}
