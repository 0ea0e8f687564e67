import type { Yardmaster } from '../app.js';
import { YardmasterError } from '../support/errors.js';

/** Replaces members of an app's parts, and can put them back. So the app itself has no test mode. */
export class Stubs {
  readonly #undo: (() => void)[] = [];

  set<Part extends object>(part: Part, replacements: Partial<Part>): void {
    for (const name of Object.keys(replacements)) {
      const own = Object.getOwnPropertyDescriptor(part, name);
      this.#undo.push(() =>
        own ? Object.defineProperty(part, name, own) : Reflect.deleteProperty(part, name),
      );
    }
    Object.assign(part, replacements);
  }

  restore(): void {
    for (const undo of this.#undo.splice(0).reverse()) undo();
  }
}

/** An app has one connection, and whatever else connects is part of a server. */
export function cutOffFromRedis(app: Yardmaster, stubs: Stubs): void {
  const refusal = (problem: string) => () => Promise.reject(new YardmasterError('JOBS_CAPTURED', problem));
  stubs.set(app.runtime.connection, {
    call: refusal(
      'This call needs Redis, which the app does not use while its jobs are captured. ' +
        'Test it on a throwaway Redis, without captureJobs().',
    ),
  });
  stubs.set(app, {
    launch: refusal(
      'A server cannot start while the jobs are captured. Run them with drain(), or call restore().',
    ),
  });
}
