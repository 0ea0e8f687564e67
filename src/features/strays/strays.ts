// A job can leave an error behind that stops its server once the run has ended. If that job comes back, as after
// RetryLater, it would do so for ever. So a server that starts after an uncaught error traces every job, and Redis
// counts the errors of those that had left their claims.
import type { Extension, Host } from '../../server/extension.js';
import type { Intake, Screen } from '../../server/intake.js';
import { judgeCrashes } from '../../server/retry.js';
import { traceEveryJob } from '../../server/scope.js';
import type { Task } from '../../server/task.js';
import { YardmasterError } from '../../support/errors.js';

export class Strays implements Extension, Screen {
  readonly screen = this;
  readonly #key: string;
  /** By jid, the entries of each job that has had its last chance. */
  readonly #condemned = new Map<string, string[]>();

  constructor(private readonly host: Host) {
    this.#key = `${host.context.connection.prefix}yardmaster:strays`;
  }

  async prepare(): Promise<void> {
    const { connection, settings } = this.host.context;
    const entries = await connection.call((redis) => redis.smembers(this.#key));
    if (entries.length > 0) traceEveryJob();
    for (const jid of new Set(entries.map(jidOf))) {
      const own = entries.filter((entry) => jidOf(entry) === jid);
      if (jid && own.length >= settings.maxCrashes) this.#condemned.set(jid, own);
    }
  }

  beatErrands(): Record<string, unknown> {
    const { witness, identity } = this.host;
    return { stray: witness.strayJid && `${witness.strayJid} ${identity}` };
  }

  concerns(): boolean {
    return this.#condemned.size > 0;
  }

  detains(task: Task, intake: Intake): boolean {
    const entries = this.#condemned.get(task.job.jid);
    if (!entries) return false;
    const { connection, clock, events } = intake.context;
    const error = new YardmasterError(
      'PROCESS_CRASHED',
      `The job was killed by crashes: ${entries.length} errors that it left behind each stopped a server. Look for a promise that nothing awaits.`,
    );
    intake.fail(task, error, (attempt) => judgeCrashes(attempt, error, clock.now(), false));
    // A retry from the dead set starts the count again.
    this.#condemned.delete(task.job.jid);
    events.background(connection.call((redis) => redis.srem(this.#key, entries)));
    return true;
  }
}

function jidOf(entry: string): string {
  return entry.replace(/ \S+$/, '');
}
