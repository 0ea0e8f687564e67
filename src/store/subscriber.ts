import { Connection, type ConnectionOptions } from './connection.js';

export interface Subscription {
  readonly channel: string;
  onMessage(message: string): void;
  /** The socket was lost, and the subscription with it. */
  onFault(): void;
}

/** An app's one connection for subscriptions. It exists only while there are some. */
export class Subscriber {
  readonly prefix: string;
  readonly #subscriptions = new Set<Subscription>();
  #connection: Connection | undefined;

  constructor(private readonly options: Pick<ConnectionOptions, 'redis' | 'prefix'>) {
    this.prefix = options.prefix;
  }

  async subscribe(subscription: Subscription): Promise<void> {
    this.#subscriptions.add(subscription);
    this.#connection ??= this.#connect();
    await this.#connection.call((redis) => redis.subscribe(subscription.channel));
  }

  unsubscribe(subscription: Subscription): void {
    if (!this.#subscriptions.delete(subscription)) return;
    const { channel } = subscription;
    if (this.#subscriptions.size === 0) {
      this.#connection?.close();
      this.#connection = undefined;
    } else if (this.#listenersOf(channel).length === 0) {
      // If it fails, the socket has gone, and that ends the subscription too.
      this.#connection?.call((redis) => redis.unsubscribe(channel)).catch(() => {});
    }
  }

  #connect(): Connection {
    const receive = (channel: string, message: string) => {
      for (const subscription of this.#listenersOf(channel)) subscription.onMessage(message);
    };
    return new Connection({
      redis: this.options.redis,
      prefix: this.prefix,
      onReady: (client) => client.on('message', receive),
      onFault: () => {
        for (const subscription of this.#subscriptions) subscription.onFault();
      },
    });
  }

  #listenersOf(channel: string): Subscription[] {
    return [...this.#subscriptions].filter((subscription) => subscription.channel === channel);
  }
}
