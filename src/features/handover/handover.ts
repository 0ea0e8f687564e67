// Services that share a queue claim each other's jobs. A job that another live server can perform is handed over: it
// waits in a line of its worker's, at a gate that is always open, and which this server then leaves to the others.
import type { Definition } from '../../job/definition.js';
import type { Host } from '../../server/extension.js';
import type { Intake, Screen } from '../../server/intake.js';
import type { Task } from '../../server/task.js';
import { SECOND } from '../../support/duration.js';
import { type Gate, lineName } from '../gates/gate.js';
import type { GateScreen } from '../gates/screen.js';
import { type LiveProcess, liveProcesses } from '../manifest/processes.js';
import { publishedManifests } from '../manifest/published.js';

/** How long the jobs of a worker that is declared here wait for its server to start or restart. */
const PATIENCE = 3 * SECOND;
/** How long a worker is kept in mind. */
const MEMORY = 30 * SECOND;
const MOST_IN_MIND = 1000;
/** No worker of ours has any other name, and no gate could. */
const WORKER_NAME = /^[\w:.-]{1,200}$/;

/** A worker that this server cannot perform, on one queue. */
interface Stranger {
  readonly worker: string;
  readonly queue: string;
  readonly metAt: number;
  /** Since when no live server has been able to perform it. */
  unservedSince?: number;
}

export class Handover implements Screen {
  /** By line. */
  readonly #strangers = new Map<string, Stranger>();
  /** The names that the servers of each manifest can perform, by its digest. */
  #performable = new Map<string, Set<string>>();
  #review: Promise<void> | undefined;

  constructor(
    private readonly host: Host,
    private readonly gates: GateScreen,
  ) {}

  start(): void {
    const { notices, registry } = this.host.context;
    notices.on('handover', (worker) => registry.find(worker)?.perform && this.#look());
  }

  beat(): void {
    if (this.#strangers.size > 0) this.#reviewSoon();
  }

  concerns({ perform }: Definition): boolean {
    return !perform;
  }

  detains(task: Task, intake: Intake): boolean {
    if (task.worker.perform) return false;
    const { worker, queue } = task.job;
    const gate: Gate = { name: `worker:${worker}/`, family: `worker:${worker}` };
    const line = lineName(queue, [gate]);
    // Until Redis says otherwise, some server is taken to have it.
    if (!this.#strangers.has(line) && this.#strangers.size < MOST_IN_MIND && WORKER_NAME.test(worker)) {
      this.#strangers.set(line, { worker, queue, metAt: performance.now() });
      this.gates.skippedLines.add(line);
      this.#reviewSoon();
    }
    if (!this.gates.skippedLines.has(line)) return false;
    this.gates.setAside(task, gate, intake);
    return true;
  }

  #reviewSoon(): void {
    this.#review ??= this.#reviewStrangers()
      .catch((error) => this.host.context.events.trouble(error))
      .finally(() => {
        this.#review = undefined;
      });
  }

  /** The jobs of a worker that nobody has are taken from their line again, and go the way of any unknown job. */
  async #reviewStrangers(): Promise<void> {
    const { connection, registry } = this.host.context;
    const servers = (await liveProcesses(connection)).filter(
      ({ isQuiet, fields }) => !isQuiet && fields.manifest,
    );
    await this.#readManifests(servers);
    const [now, { skippedLines }] = [performance.now(), this.gates];
    for (const [line, stranger] of this.#strangers) {
      const { worker, queue, metAt } = stranger;
      const isServed = servers.some(
        ({ queues, fields }) =>
          queues.includes(queue) && this.#performable.get(fields.manifest ?? '')?.has(worker),
      );
      stranger.unservedSince = isServed ? undefined : (stranger.unservedSince ?? now);
      const declared = registry.find(worker);
      const isAwaited = isServed || (declared && now - (stranger.unservedSince ?? now) < PATIENCE);
      if (now - metAt > MEMORY || declared?.perform) this.#strangers.delete(line);
      if (isAwaited && this.#strangers.has(line)) skippedLines.add(line);
      else if (skippedLines.delete(line)) this.#look();
    }
  }

  async #readManifests(servers: readonly LiveProcess[]): Promise<void> {
    const performable = new Map<string, Set<string>>();
    for (const server of servers) {
      const digest = server.fields.manifest as string;
      if (!performable.has(digest))
        performable.set(digest, this.#performable.get(digest) ?? (await this.#namesOf(server)));
    }
    this.#performable = performable;
  }

  async #namesOf(server: LiveProcess): Promise<Set<string>> {
    const [manifest] = await publishedManifests(this.host.context.connection, [server]);
    return new Set(
      manifest?.workers.flatMap(({ name, aliases, canPerform }) => (canPerform ? [name, ...aliases] : [])),
    );
  }

  #look(): void {
    for (const { fetch } of this.host.capsules) fetch.lookSoon();
  }
}
