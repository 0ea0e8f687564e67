import type { ServerConfig } from '../config/config.js';
import type { Job } from '../job/job.js';
import { formatDuration } from '../support/duration.js';
import trimDead from './lua/trim-dead.lua.js';
import type { Runtime } from './runtime.js';

type Trimmed = [tooOld: number, tooMany: number, hasMore: 1 | null];

/** What follows a death: the dead set is held to its limits, and the handlers are told. */
export class Morgue {
  #trimming: Promise<void> = Promise.resolve();
  #nextTrim: Promise<void> | undefined;

  constructor(
    private readonly runtime: Pick<Runtime, 'connection' | 'events' | 'log'>,
    private readonly settings: ServerConfig,
  ) {}

  /** `confirmation` resolves to whether Redis recorded the death. An entry that is no job has no `death`. */
  admit(confirmation: Promise<boolean> | boolean, death?: { job: Job; error: Error }): void {
    const { events } = this.runtime;
    const mourn = async () => {
      if (!(await confirmation)) return;
      await this.trim();
      if (death) await events.emit('death', death.job, death.error);
    };
    events.background(mourn());
  }

  /** Deaths that come during one trim share the next. */
  trim(): Promise<void> {
    this.#nextTrim ??= this.#trimming.then(() => {
      this.#nextTrim = undefined;
      this.#trimming = this.#trimInSlices().catch((error) => this.runtime.events.trouble(error));
      return this.#trimming;
    });
    return this.#nextTrim;
  }

  async #trimInSlices(): Promise<void> {
    const { connection, log } = this.runtime;
    const { deadMaxJobs, deadTimeout } = this.settings;
    let [tooOld, tooMany] = [0, 0];
    try {
      for (;;) {
        const [old, surplus, hasMore] = await connection.run<Trimmed>(trimDead, [deadMaxJobs, deadTimeout]);
        [tooOld, tooMany] = [tooOld + old, tooMany + surplus];
        if (!hasMore) return;
      }
    } finally {
      const limits = `${deadMaxJobs} jobs and ${formatDuration(deadTimeout)}`;
      const message = `Trimmed the oldest ${tooOld + tooMany} from the dead set, which keeps ${limits}`;
      if (tooOld + tooMany > 0) log.warn(message, { tooOld, tooMany });
    }
  }
}
