// Neither a cancel's mark nor an unfinished batch may lapse, since its job can wait for years. Nor may it stay for
// ever, when the job had ended or another tool has deleted it. So one server at a time searches all of Redis for
// their jobs, and removes what it has shown to be needless. What could hide a job from it voids the audit.
import type { Answers } from '../../server/beat.js';
import type { Extension, Host } from '../../server/extension.js';
import type { Connection } from '../../store/connection.js';
import { scan } from '../../store/scan.js';
import type { Script } from '../../store/script.js';
import { SECOND } from '../../support/duration.js';
import { batchMark } from '../batches/job-batch.js';
import begin from './begin.lua.js';
import end from './end.lua.js';
import list from './list.lua.js';
import removeMarks from './remove-marks.lua.js';
import renew from './renew.lua.js';
import reviewBatches from './review-batches.lua.js';
import { Search } from './search.js';

/** A younger mark is left alone: the enqueue of its job may still be on its way. */
export const MARK_GRACE = 10 * SECOND;

/** Milliseconds for each entry read, before the next audit of new marks. A million make 100 seconds. */
const PAUSE = 0.1;
/** The same for the marks whose jobs were found, on top of the least. A million make three hours. */
const LONG_PAUSE = 10;
const LEAST_LONG_PAUSE = 20 * SECOND;
export const ARGUMENTS_PER_CALL = 1000;

export class Audit implements Extension {
  readonly #connection: Connection;
  #isAtWork = false;

  constructor(private readonly host: Host) {
    this.#connection = host.context.connection;
  }

  /** Shows that this server gives back no marked job, and voids an audit when it has to. */
  profile(): Record<string, string> {
    return { audits: 'true' };
  }

  beatErrands(): Record<string, unknown> {
    return { audit: MARK_GRACE };
  }

  beat({ audit: isDue }: Answers): void {
    if (!isDue || this.#isAtWork || this.host.isQuiet) return;
    this.#isAtWork = true;
    void this.#runIfDue()
      .catch((error) => this.host.context.events.trouble(error))
      .finally(() => {
        this.#isAtWork = false;
      });
  }

  async #runIfDue(): Promise<void> {
    const [connection, id] = [this.#connection, crypto.randomUUID()];
    const cutoff = await connection.run<number | null>(begin, [id, MARK_GRACE]);
    if (!cutoff) return;
    const marks = await this.#list('marks', cutoff);
    const batches = await this.#list('batches', cutoff);
    const missing = new Set([...marks, ...batches.map(batchMark)]);
    const holds = async () => !this.host.isQuiet && (await connection.run(renew, [id])) !== null;
    const search = new Search(connection, missing, holds);

    const isProven = await search.run();
    const needless = isProven ? marks.filter((name) => missing.has(name)) : [];
    const verdicts = batches.flatMap((batch) => [batch, missing.has(batchMark(batch)) ? 'missing' : 'found']);
    await this.#inSlices(removeMarks, cutoff, needless);
    if (isProven) await this.#inSlices(reviewBatches, cutoff, verdicts);

    const cost = search.cost + marks.length - needless.length;
    await connection.run(end, [
      id,
      isProven ? cutoff : '',
      cost * PAUSE,
      LEAST_LONG_PAUSE + cost * LONG_PAUSE,
    ]);
  }

  async #list(kind: 'marks' | 'batches', cutoff: number): Promise<string[]> {
    const names: string[] = [];
    for await (const page of scan(this.#connection, list, [kind, cutoff])) names.push(...page.map(String));
    return names;
  }

  async #inSlices(script: Script, cutoff: number, args: readonly string[]): Promise<void> {
    for (let at = 0; at < args.length; at += ARGUMENTS_PER_CALL)
      await this.#connection.run(script, [cutoff, ...args.slice(at, at + ARGUMENTS_PER_CALL)]);
  }
}
