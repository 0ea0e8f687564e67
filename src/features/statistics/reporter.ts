import type { Answers } from '../../server/beat.js';
import type { Extension, ExtensionFactory, Host } from '../../server/extension.js';
import { SECOND } from '../../support/duration.js';
import { within } from '../../support/sleeper.js';
import { activityOf } from './activity.js';
import { LoopLag } from './loop-lag.js';
import flush from './lua/flush.lua.js';
import { Outbox } from './outbox.js';
import { Recorder } from './recorder.js';

/** Figures are not worth a slow shutdown. */
const LONGEST_FLUSH = SECOND;

export const statisticsReporter: ExtensionFactory = (host) => new Reporter(host);

/** Sends what a server has counted along with its heartbeats, and the rest when it stops. */
class Reporter implements Extension {
  readonly observer: Recorder;
  readonly #outbox: Outbox;
  readonly #lag = new LoopLag();

  constructor(private readonly host: Host) {
    this.observer = new Recorder(host.context.clock);
    this.#outbox = new Outbox(this.observer.cells);
  }

  start(): void {
    this.#lag.start();
  }

  profile(): Record<string, string> {
    return { lag_ms: String(this.#lag.take()), activity: JSON.stringify(activityOf(this.host.capsules)) };
  }

  beatErrands(): Record<string, unknown> {
    return { statistics: { parcel: this.#outbox.next() } };
  }

  beat(answers: Answers): void {
    this.#outbox.confirm(answers.statistics);
  }

  stop(): void {
    this.#lag.stop();
    this.host.context.events.background(within(LONGEST_FLUSH, this.#flush()));
  }

  async #flush(): Promise<void> {
    for (let parcel = this.#outbox.next(); parcel; parcel = this.#outbox.next()) {
      await this.host.context.connection.run(flush, [JSON.stringify(parcel)]);
      this.#outbox.confirm(parcel.number);
    }
  }
}
