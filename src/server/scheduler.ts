import { StoredJob } from '../job/payload.js';
import { DEFAULT_QUEUE } from '../routing/queues.js';
import { keyRefusal } from '../store/redis-error.js';
import type { Argument } from '../store/script.js';
import { SECOND } from '../support/duration.js';
import { Sleeper } from '../support/sleeper.js';
import type { ServerContext } from './context.js';
import promote from './lua/promote.lua.js';

/** Ruby's jobs send no notice, so this is how late one of them can be. */
const LONGEST_SLEEP = SECOND;
/** Jobs that fall due this close together are moved together. */
const SHORTEST_SLEEP = 5;

type Due = [set: Buffer, jobs: Buffer[]][];
type Reply = [now: number, wait: number, due: Due, failures: [set: Buffer, error: Buffer][]];

/** Moves jobs from the schedule and retry sets to their queues. It sleeps until the next one is due. */
export class Scheduler {
  readonly #sleeper = new Sleeper();
  readonly #id = crypto.randomUUID();

  constructor(
    private readonly context: ServerContext,
    private readonly needsDueTime: (job: StoredJob) => boolean,
  ) {}

  async run(): Promise<void> {
    const { connection, events, notices } = this.context;
    notices.on('due', () => this.#sleeper.wake()).on('subscribed', () => this.#sleeper.wake());
    let moves: Argument[] = [];
    let pause: number;
    do {
      try {
        const [now, wait, due, failures] = await connection.run<Reply>(promote, [this.#id, ...moves]);
        for (const [set, error] of failures)
          events.trouble(keyRefusal(connection.prefix + set, String(error), 'No job in it can fall due.'));
        moves = due.flatMap(([set, jobs]) => jobs.flatMap((job) => [set, job, ...this.#nextPlace(job, now)]));
        pause =
          moves.length > 0
            ? 0
            : Math.max(SHORTEST_SLEEP, Math.min(wait < 0 ? Infinity : wait, LONGEST_SLEEP));
      } catch (error) {
        events.trouble(error);
        [moves, pause] = [[], LONGEST_SLEEP];
      }
    } while (await this.#sleeper.sleep(pause));
  }

  stop(): void {
    this.#sleeper.stop();
  }

  #nextPlace(bytes: Buffer, now: number): [queue: string, json: string] {
    const { registry, events, morgue } = this.context;
    const job = StoredJob.skim(bytes);
    if (!(job instanceof StoredJob)) {
      events.trouble(job);
      morgue.admit(true);
      return ['', ''];
    }
    const routed = job.fields.routed === true ? registry.find(job.workerName) : undefined;
    const queue = routed?.queue ?? job.text('queue') ?? DEFAULT_QUEUE;
    const json = job.with({ queue, enqueued_at: new Date(now), at: undefined });
    return [queue, this.needsDueTime(job) ? `${json.slice(0, -1)},"due_at":` : json];
  }
}
