import { Outbox } from '../../client/outbox.js';
import type { Duplicates } from '../../client/parcel.js';
import type { EncodedJob } from '../../client/template.js';
import { FINGERPRINT_LENGTH } from '../../job/key.js';
import type { Runtime } from '../../server/runtime.js';
import { detached } from '../../support/ambient.js';
import { countsWholeContext, settingsOf } from './lock.js';

const MOST_REMEMBERED = 10_000;
const LOCK_NAME = /"key":"([^"]*)"/;

interface Sending {
  isPending: boolean;
}

/**
 * An outbox that warns, once for each worker, when it sends a job that only its context keeps from being a
 * duplicate. A request id would otherwise turn deduplication off, and nobody would know.
 */
export class ContextCheckingOutbox extends Outbox {
  /** The latest lock that was asked for, by the part of its name that no context changes. */
  readonly #latest = new Map<string, [name: string, Sending]>();
  readonly #warned = new Set<string>();

  constructor(
    private readonly runtime: Pick<Runtime, 'connection' | 'log'>,
    beforeCall: () => void,
  ) {
    super(runtime.connection, beforeCall);
  }

  override send(jobs: readonly EncodedJob[]): Promise<Duplicates> {
    let sending: Sending | undefined;
    let rivals: Map<string, string> | undefined;
    for (const { template, tiesJson } of jobs) {
      const { worker } = template;
      if (!tiesJson || !countsWholeContext(settingsOf(worker)) || this.#warned.has(worker.name)) continue;
      sending ??= { isPending: true };
      const rival = this.#remember(worker.name, LOCK_NAME.exec(tiesJson)?.[1] ?? '', sending);
      if (rival) rivals = (rivals ?? new Map()).set(worker.name, rival);
    }
    for (const [worker, rival] of rivals ?? []) this.#warnIfHeld(worker, rival);

    const delivery = super.send(jobs);
    const end = () => Object.assign(sending as Sending, { isPending: false });
    if (sending) delivery.then(end, end);
    return delivery;
  }

  /** Returns the name of a lock that differs only in its context, and that a job may still hold. */
  #remember(worker: string, name: string, sending: Sending): string | undefined {
    const work = name.slice(0, worker.length + 1 + FINGERPRINT_LENGTH);
    const [rival, ofRival] = this.#latest.get(work) ?? [name];
    if (this.#latest.size === MOST_REMEMBERED) this.#latest.clear();
    this.#latest.set(work, [name, sending]);
    if (rival !== name && ofRival?.isPending) this.#warn(worker);
    return rival === name ? undefined : rival;
  }

  /** The question goes ahead of the jobs, so nothing has to wait for it. */
  #warnIfHeld(worker: string, name: string): void {
    const { connection } = this.runtime;
    detached(() =>
      connection.call((redis) => redis.exists(`${connection.prefix}yardmaster:lock:${name}`)),
    ).then(
      (isHeld) => isHeld && this.#warn(worker),
      // If Redis is at fault, the enqueue will say so.
      () => {},
    );
  }

  #warn(worker: string): void {
    if (this.#warned.has(worker)) return;
    this.#warned.add(worker);
    this.runtime.log.warn(
      `Two jobs of ${worker} have the same arguments, but their contexts differ, so both will run. Say which ` +
        "values make different work, as in deduplicate: { context: ['tenant'] }, or give context: [] if none does.",
      { worker },
    );
  }
}
