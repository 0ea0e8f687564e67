import type { Host } from '../../server/extension.js';
import { SECOND } from '../../support/duration.js';
import { Sleeper } from '../../support/sleeper.js';
import { reportDeaths } from './deaths.js';
import look from './look.lua.js';
import { planCatchUp, planTicks, type View } from './plan.js';
import { logSkip, oneTick, recordSkip } from './skips.js';
import type { CronEntry, CronTie } from './table.js';

/** A long timer drifts from Redis's clock. Waking costs no call. */
const LONGEST_SLEEP = 10 * SECOND;
const LONGEST_RETRY = 30 * SECOND;

/** One server's watch over one entry. Every server offers each tick, and Redis takes the first offer. */
export class Ticker {
  readonly #sleeper = new Sleeper();
  #dueAt = 0;
  #isStopped = false;
  #startedAt = 0;
  /** This server has dealt with the ticks up to here, which it still knows if Redis is emptied. */
  #reached: number | undefined;
  #servedRequest: string | undefined;

  constructor(
    private readonly host: Host,
    readonly entry: CronEntry,
  ) {}

  async run(): Promise<void> {
    const { clock, events } = this.host.context;
    let failures = 0;
    do {
      if (clock.now() < this.#dueAt) continue;
      this.#dueAt = Infinity;
      let next: number;
      try {
        next = await this.#attend();
        failures = 0;
      } catch (error) {
        events.trouble(error);
        const retryAt = clock.now() + Math.min(SECOND * 2 ** failures++, LONGEST_RETRY);
        next = Math.min(retryAt, this.entry.ticks.next(clock.now()));
      }
      this.#dueAt = Math.min(this.#dueAt, next);
    } while (await this.#sleeper.sleep(Math.min(this.#dueAt - clock.now(), LONGEST_SLEEP)));
  }

  /** Looks at Redis now, instead of at the next tick. */
  wake(): void {
    this.#dueAt = 0;
    this.#sleeper.wake();
  }

  stop(): void {
    this.#isStopped = true;
    this.#sleeper.stop();
  }

  /** Enqueues what is due, and returns the time of the next tick. */
  async #attend(): Promise<number> {
    const { entry, host } = this;
    const view = await this.#look();
    const { now, request } = view;
    host.context.clock.set(now);
    if (this.#isStopped) return now;

    const { offers, skips } =
      this.#reached === undefined
        ? planCatchUp(entry, view)
        : planTicks(entry, view, this.#startedAt, this.#reached);
    for (const tick of offers) await this.#offer(tick, view);
    for (const skip of skips) await recordSkip(host.context, entry.name, skip);
    this.#startedAt ||= now;
    this.#reached = Math.max(this.#reached ?? 0, view.cursor, now);

    if (view.hasDeaths) await reportDeaths(host.context, entry.name);
    if (request) {
      await this.#enqueue({ askedAt: now }, request);
      // The next look withdraws the request, should client middleware have dropped its job.
      this.#servedRequest = request;
      return now;
    }
    return entry.ticks.next(now);
  }

  async #look(): Promise<View> {
    const { name, terms, ticks, job } = this.entry;
    const { identity, context } = this.host;
    const report = {
      identity,
      terms: JSON.stringify(terms),
      timing: ticks.timing,
      queue: job.template.queue,
      reached: this.#reached,
      nextTick: ticks.next(context.clock.now()),
      served: this.#servedRequest,
    };
    return JSON.parse(String(await context.connection.run(look, [name, JSON.stringify(report)])));
  }

  async #offer(tick: number, { pending, isGateBusy }: View): Promise<void> {
    const { name, terms } = this.entry;
    const { context } = this.host;
    if (!terms.overlap && (pending || isGateBusy))
      return recordSkip(context, name, oneTick('overlap', tick, pending));
    // Only the offer that Redis takes gets as far as deduplication.
    const twin = await this.#enqueue({ tick });
    if (twin) logSkip(context, name, oneTick('duplicate', tick, twin));
  }

  /** Resolves to the jid of the job's twin, if it was dropped for one. */
  async #enqueue(occasion: Pick<CronTie, 'tick' | 'askedAt'>, jid?: string): Promise<string | undefined> {
    const { name, terms, job } = this.entry;
    const cron: CronTie = { name, ...occasion, overlap: terms.overlap };
    const encoded = job.encode(job.template.with({ ties: { cron } }), jid);
    return (await job.client.send([encoded])).get(encoded.jid);
  }
}
