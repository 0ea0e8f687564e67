import type { Extension, ExtensionFactory, Host } from '../../server/extension.js';
import { SECOND } from '../../support/duration.js';
import { listed } from '../../support/listed.js';
import { Sleeper } from '../../support/sleeper.js';
import { liveProcesses, servedQueues } from '../manifest/processes.js';
import { findQueues, queueOf } from '../shelves/queues.js';
import { Lock } from './lock.js';
import { mend } from './split.js';

const LONGEST_INTERVAL = 30 * SECOND;
const LEASES_PER_CHECK = 3;
const MOST_NAMED = 10;

export const orphanWatch: ExtensionFactory = (host) => new OrphanWatch(host);

/** Looks out for jobs that no server would find: in a queue with no listener, or in one that was left split. */
class OrphanWatch implements Extension {
  readonly #sleeper = new Sleeper();
  /** Each has had its warning. One that is emptied or served is forgotten, and may earn another. */
  #orphans = new Set<string>();

  constructor(private readonly host: Host) {}

  start(): void {
    void this.#run();
  }

  quiet(): void {
    this.#sleeper.stop();
  }

  async #run(): Promise<void> {
    const { settings, events } = this.host.context;
    const interval = Math.min(LONGEST_INTERVAL, LEASES_PER_CHECK * settings.lease);
    // The first pause is short, but lets servers that were started together all register.
    for (let pause = interval / 10; await this.#sleeper.sleep(pause); pause = interval) {
      await this.#check().catch((error) => events.trouble(error));
    }
  }

  async #check(): Promise<void> {
    const { connection } = this.host.context;
    const { filled, split, gated } = await findQueues(connection);
    const orphans = await this.#unserved([...new Set([...filled.map(queueOf), ...gated])]);
    const news = orphans.filter((queue) => !this.#orphans.has(queue));
    this.#orphans = new Set(orphans);
    if (news.length > 0 && !this.host.isQuiet) this.#warn(news);

    // The lock is free only if the migration has died. Ruby's servers cannot see a front until it is mended.
    for (const queue of split) await Lock.hold(connection, (lock) => mend(lock, queue));
  }

  async #unserved(queues: readonly string[]): Promise<string[]> {
    const { capsules, context } = this.host;
    const others = queues.filter((queue) => !capsules.some(({ queues }) => queues.names.includes(queue)));
    if (others.length === 0) return [];
    const served = servedQueues(await liveProcesses(context.connection));
    return others.filter((queue) => !served.has(queue));
  }

  #warn(queues: readonly string[]): void {
    const names = listed(queues, MOST_NAMED);
    const finding = queues.length === 1 ? `Queue ${names} has` : `Queues ${names} have`;
    this.host.context.log.warn(
      `${finding} jobs and no listener. Start a server for the jobs, or move them with \`yardmaster migrate\`.`,
      { queues },
    );
  }
}
