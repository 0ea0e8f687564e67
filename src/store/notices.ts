import { EventEmitter } from 'node:events';
import { SECOND } from '../support/duration.js';
import { Sleeper } from '../support/sleeper.js';
import type { Subscriber, Subscription } from './subscriber.js';

const CHECK_INTERVAL = 8 * SECOND;
const RETRY_INTERVAL = SECOND;

/**
 * Hints that scripts publish, as `TOPIC DETAIL`, so that nobody has to poll quickly. One can be missed, or
 * come from another database, so listeners check with Redis; `subscribed` tells them that there was a gap.
 */
export class Notices extends EventEmitter<Record<string, [detail: string]>> implements Subscription {
  readonly channel: string;
  isSubscribed = false;
  readonly #sleeper = new Sleeper({ holdsProcess: false });

  /** With no `address`, those for all servers. */
  constructor(
    private readonly subscriber: Subscriber,
    address?: string,
  ) {
    super();
    this.channel = `${subscriber.prefix}yardmaster:notices${address ? `:${address}` : ''}`;
  }

  open(): void {
    void this.#staySubscribed();
  }

  close(): void {
    this.#sleeper.stop();
    this.subscriber.unsubscribe(this);
  }

  onMessage(message: string): void {
    const [topic = ''] = message.split(' ', 1);
    this.emit(topic, message.slice(topic.length + 1));
  }

  onFault(): void {
    if (this.isSubscribed) this.#sleeper.wake();
    this.isSubscribed = false;
  }

  /** Subscribing again changes nothing, so it doubles as the check for a silent socket. */
  async #staySubscribed(): Promise<void> {
    do {
      try {
        await this.subscriber.subscribe(this);
        if (!this.isSubscribed) this.emit('subscribed', '');
        this.isSubscribed = true;
      } catch {
        // The main connection reports outages, and listeners poll slowly meanwhile.
      }
    } while (await this.#sleeper.sleep(this.isSubscribed ? CHECK_INTERVAL : RETRY_INTERVAL));
  }
}
