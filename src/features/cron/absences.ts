import { DEFAULT_QUEUE } from '../../routing/queues.js';
import type { Host } from '../../server/extension.js';
import { HOUR, SECOND } from '../../support/duration.js';
import { Sleeper } from '../../support/sleeper.js';
import type { Manifest } from '../manifest/manifest.js';
import { storedManifests } from '../manifest/published.js';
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
    const lacked = Object.entries(entries).filter(([name]) => !table.has(name));
    if (lacked.length === 0) return;
    const manifests = await storedManifests(host.context.connection);
    const names = lacked.flatMap(([name, fields]) => (this.#isOurs(fields, manifests) ? name : []));
    if (names.length === 0 || host.isQuiet) return;
    this.hasReported = true;
    await host.context.connection.run(lack, [host.identity, ...names]);
  }

  /**
   * Another app may share this Redis. A worker that was removed with its entry leaves the workers that ran beside it
   * to go by, or failing any, its queue.
   */
  #isOurs({ terms, queue = DEFAULT_QUEUE }: Fields, manifests: readonly Manifest[]): boolean {
    const { context, capsules } = this.host;
    const { worker } = JSON.parse(terms) as CronTerms;
    const performs = (name: string) => context.registry.find(name)?.perform !== undefined;
    if (context.registry.find(worker)) return performs(worker);

    const others = manifests
      .map(({ workers }) => workers.flatMap(({ name, canPerform }) => (canPerform ? name : [])))
      .flatMap((names) => (names.includes(worker) ? names.filter((name) => name !== worker) : []));
    return others.length > 0
      ? others.some(performs)
      : capsules.some(({ queues }) => queues.names.includes(queue));
  }
}
