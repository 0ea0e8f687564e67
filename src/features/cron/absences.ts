import { DEFAULT_QUEUE } from '../../routing/queues.js';
import type { Host } from '../../server/extension.js';
import { HOUR, SECOND } from '../../support/duration.js';
import { Sleeper } from '../../support/sleeper.js';
import lack from './lack.lua.js';
import { type Fields, readEntries } from './published.js';
import { type CronTerms, cronTable } from './table.js';

const RETRY_INTERVAL = 5 * SECOND;

/** Tells Redis which entries have been removed from this server's code. presence.lua says why. */
export class Absences {
  hasReported = false;
  readonly #sleeper = new Sleeper({ holdsProcess: false });

  constructor(private readonly host: Host) {}

  async run(): Promise<void> {
    let pause: number;
    do {
      try {
        await this.#report();
        pause = HOUR;
      } catch (error) {
        this.host.context.events.trouble(error);
        pause = RETRY_INTERVAL;
      }
    } while (await this.#sleeper.sleep(pause));
  }

  wake(): void {
    this.#sleeper.wake();
  }

  stop(): void {
    this.#sleeper.stop();
  }

  async #report(): Promise<void> {
    const { host } = this;
    const { entries } = await readEntries(host.context.connection);
    const table = cronTable(host.context);
    const names = Object.entries(entries).flatMap(([name, fields]) =>
      !table.has(name) && this.#isOurs(fields) ? name : [],
    );
    if (names.length === 0 || host.isQuiet) return;
    this.hasReported = true;
    await host.context.connection.run(lack, [host.identity, ...names]);
  }

  /** Another app may share this Redis. A worker that was removed with its entry leaves only its queue to go by. */
  #isOurs({ terms, queue = DEFAULT_QUEUE }: Fields): boolean {
    const { context, capsules } = this.host;
    const worker = context.registry.find((JSON.parse(terms) as CronTerms).worker);
    return worker
      ? worker.perform !== undefined
      : capsules.some(({ queues }) => queues.names.includes(queue));
  }
}
