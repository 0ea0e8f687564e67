import { EventEmitter } from 'node:events';
import { SECOND } from '../support/duration.js';
import { Sleeper } from '../support/sleeper.js';
import { Connection, type ConnectionOptions } from './connection.js';

const CHECK_INTERVAL = 8 * SECOND;
const RETRY_INTERVAL = SECOND;

/**
 * Hints that scripts publish, as `TOPIC DETAIL`, so that nobody has to poll quickly. One can be missed, or
 * come from another database, so listeners check with Redis; `subscribed` tells them that there was a gap.
 */
export class Notices extends EventEmitter<Record<string, [detail: string]>> {
  readonly #connection: Connection;
  readonly #sleeper = new Sleeper();
  #isSubscribed = false;

  constructor({ redis, prefix }: ConnectionOptions) {
    super();
    this.#connection = new Connection({
      redis,
      prefix,
      onReady: (client) => client.on('message', (_channel, message) => this.#receive(message)),
      onFault: () => {
        if (this.#isSubscribed) this.#sleeper.wake();
        this.#isSubscribed = false;
      },
    });
  }

  open(): void {
    void this.#staySubscribed(`${this.#connection.prefix}yardmaster:notices`);
  }

  close(): void {
    this.#sleeper.stop();
    this.#connection.close();
  }

  /** Subscribing again changes nothing, so it doubles as the check for a silent socket. */
  async #staySubscribed(channel: string): Promise<void> {
    do {
      try {
        await this.#connection.call((redis) => redis.subscribe(channel));
        if (!this.#isSubscribed) this.emit('subscribed', '');
        this.#isSubscribed = true;
      } catch {
        // The main connection reports outages, and listeners poll slowly meanwhile.
      }
    } while (await this.#sleeper.sleep(this.#isSubscribed ? CHECK_INTERVAL : RETRY_INTERVAL));
  }

  #receive(message: string): void {
    const [topic = '', detail = ''] = message.split(' ', 2);
    this.emit(topic, detail);
  }
}
