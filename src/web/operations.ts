import { randomBytes } from 'node:crypto';
import { toError } from '../support/thrown.js';
import type { Control, Work } from './page.js';

const MOST_REMEMBERED = 50;

/** An action that has been started. A long one outlives its request, and every page shows its progress. */
export class Operation {
  readonly id = randomBytes(6).toString('hex');
  readonly ended: Promise<void>;
  progress: Parameters<Control['report']>[0] | undefined;
  outcome: string | Error | undefined;
  readonly #controller = new AbortController();

  constructor(readonly work: Work) {
    const report: Control['report'] = (progress) => {
      this.progress = progress;
    };
    this.ended = work
      .run({ signal: this.#controller.signal, report })
      .catch(toError)
      .then((outcome) => {
        this.outcome = outcome;
      });
  }

  stop(): void {
    this.#controller.abort();
  }
}

/** The operations of this process: those that are running, and the last few to end. */
export class Operations {
  readonly #all = new Map<string, Operation>();

  start(work: Work): Operation {
    const ended = [...this.#all.values()].filter(({ outcome }) => outcome !== undefined);
    for (const { id } of ended.slice(0, -MOST_REMEMBERED)) this.#all.delete(id);
    const operation = new Operation(work);
    this.#all.set(operation.id, operation);
    return operation;
  }

  get(id: string): Operation | undefined {
    return this.#all.get(id);
  }

  /** The running ones, and the one that the visitor has just come from. */
  toShow(done: string | undefined): Operation[] {
    return [...this.#all.values()].filter(({ id, outcome }) => outcome === undefined || id === done);
  }
}
