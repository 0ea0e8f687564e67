import type { Extension, ExtensionFactory, Host } from '../../server/extension.js';
import { Absences } from './absences.js';
import leave from './leave.lua.js';
import running from './running.lua.js';
import { cronTable } from './table.js';
import { Ticker } from './ticker.js';

/** Half a minute, at the default heartbeat. */
const BEATS_PER_RENEWAL = 15;

export const timekeeper: ExtensionFactory = (host) => new Timekeeper(host);

/** Keeps a ticker going for each of the app's cron entries, for as long as the server takes jobs. */
class Timekeeper implements Extension {
  readonly #tickers = new Map<string, Ticker>();
  readonly #absences: Absences;
  #identity = '';
  #beats = 0;

  constructor(private readonly host: Host) {
    this.#absences = new Absences(host);
  }

  start(): void {
    this.#identity = this.host.identity;
    this.host.context.notices
      .on('cron', (name) => (this.#tickers.get(name) ?? this.#absences).wake())
      .on('subscribed', () => this.#wakeAll());
    this.#followTable();
    void this.#absences.run();
  }

  beat(): void {
    if (!this.#identity) return;
    if (++this.#beats % BEATS_PER_RENEWAL === 0) this.#vouchForRunningJobs();
    if (this.host.isQuiet) return;
    // A server takes a new identity when Redis has been emptied.
    if (this.#identity !== this.host.identity) this.#wakeAll();
    this.#identity = this.host.identity;
    this.#followTable();
  }

  profile(): Record<string, string> {
    const names = [...cronTable(this.host.context).keys()];
    return names.length > 0 ? { cron: names.join(' ') } : {};
  }

  quiet(): void {
    for (const ticker of this.#tickers.values()) ticker.stop();
    this.#absences.stop();
    if (this.#tickers.size === 0 && !this.#absences.hasReported) return;
    const { connection, events } = this.host.context;
    connection.run(leave, [this.#identity, ...this.#tickers.keys()]).catch((error) => events.trouble(error));
  }

  #wakeAll(): void {
    for (const ticker of this.#tickers.values()) ticker.wake();
    this.#absences.wake();
  }

  #followTable(): void {
    for (const [name, entry] of cronTable(this.host.context)) {
      const older = this.#tickers.get(name);
      if (older?.entry === entry) continue;
      older?.stop();
      const ticker = new Ticker(this.host, entry);
      this.#tickers.set(name, ticker);
      void ticker.run();
    }
  }

  /** So that a long run is not taken for a job that another tool has deleted. */
  #vouchForRunningJobs(): void {
    const { connection, events } = this.host.context;
    const processors = this.host.capsules.flatMap(({ manager }) => [...manager.busy]);
    const tied = processors.flatMap(({ task }) => (task?.stored.tie('cron') ? (task.ticket.tied ?? []) : []));
    if (tied.length > 0) connection.run(running, tied).catch((error) => events.trouble(error));
  }
}
