import { isIP, type Socket } from 'node:net';
import { Redis } from 'ioredis';
import { describeAddress, type Endpoint, type RedisAddress } from './address.js';
import hello from './lua/hello.lua.js';
import { RedisError } from './redis-error.js';
import { declaredKeys, runScript } from './script.js';

/** The layout of keys and jobs that this release reads and writes. */
export const FORMAT_VERSION = 1;

/** One socket to Redis, used until its first fault. `Connection` does all reconnecting and resending. */
export class Link {
  readonly redis: Redis;
  readonly #address: RedisAddress;

  constructor(address: RedisAddress, node: Endpoint, onFault: (error: Error) => void) {
    const { nodes: _nodes, tls, sentinels, ...settings } = address;
    this.#address = address;
    this.redis = new Redis({
      ...settings,
      ...node,
      // Hosted Redis picks its certificate by this name, which ioredis does not send.
      ...(tls && { tls: { servername: isIP(node.host) ? undefined : node.host, ...tls } }),
      ...(sentinels && {
        sentinels,
        failoverDetector: true,
        sentinelRetryStrategy: () => null,
        sentinelCommandTimeout: 1000,
        enableTLSForSentinelMode: Boolean(tls),
        sentinelTLS: tls,
      }),
      lazyConnect: true,
      retryStrategy: null,
      enableOfflineQueue: false,
      enableReadyCheck: false,
      disableClientInfo: true,
      maintNotifications: 'disabled',
      protocol: 2,
    });
    this.redis.on('error', onFault).on('end', () => onFault(new Error('the connection closed')));
  }

  /** Undefined until the connection is being made. */
  get socket(): Socket | undefined {
    return this.redis.stream;
  }

  /** Resolves once this is known to be a writable Redis that holds the app's keys, in a format we know. */
  async open(prefix: string): Promise<void> {
    await this.redis.connect();
    // Calls keep the process alive while they wait; an idle connection must not.
    this.socket?.unref();
    const format = await runScript(this.redis, hello, declaredKeys(prefix), [FORMAT_VERSION]).catch(
      (error: Error) => {
        // Redis before 7.0 cannot read a script's first line.
        if (!error.message.includes('Error compiling script')) throw error;
        throw this.#unsuitable('is too old. Yardmaster needs Redis 7.0 or later, or Valkey.');
      },
    );
    if (String(format) !== String(FORMAT_VERSION)) {
      throw this.#unsuitable(
        `holds data in format ${format}, and this release of Yardmaster knows format ${FORMAT_VERSION}. Upgrade it.`,
      );
    }
  }

  destroy(): void {
    this.redis.disconnect();
    this.socket?.destroy();
  }

  #unsuitable(problem: string): RedisError {
    return new RedisError('REDIS_UNSUITABLE', `Redis at ${describeAddress(this.#address)} ${problem}`);
  }
}
