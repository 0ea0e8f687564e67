import { YardmasterError } from '../support/errors.js';
import type { Definition } from './definition.js';

/** An app's workers, by name and alias. */
export class Registry {
  /** Rises with each change, for those who keep something derived from the workers. */
  revision = 0;
  readonly #byName = new Map<string, Definition>();

  constructor(private readonly hotReload: boolean) {}

  add(worker: Definition): void {
    const names = [worker.name, ...worker.aliases];
    for (const name of names) {
      const older = this.#byName.get(name);
      if (!older) continue;
      if (!this.hotReload) throw duplicate(name, older);
      for (const olderName of [older.name, ...older.aliases]) this.#byName.delete(olderName);
    }
    for (const name of names) this.#byName.set(name, worker);
    this.revision++;
  }

  find(name: string): Definition | undefined {
    return this.#byName.get(name);
  }

  all(): Definition[] {
    return [...new Set(this.#byName.values())];
  }
}

function duplicate(name: string, older: Definition): YardmasterError {
  const clash = name === older.name ? 'is defined twice' : `is already an alias of ${older.name}`;
  return new YardmasterError(
    'DUPLICATE_WORKER',
    `Worker ${name} ${clash}. Rename one, or set hotReload: true if a development server loads the module again.`,
  );
}
