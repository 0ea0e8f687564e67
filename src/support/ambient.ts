import { AsyncLocalStorage } from 'node:async_hooks';

type Storage = AsyncLocalStorage<ReadonlyMap<object, unknown> | undefined>;

// On Node 20 each storage that has been entered slows every promise in the process, for good. So all apps, of
// every copy of this package, share this one, and nothing enters it before there is a value to carry.
const STORAGE = Symbol.for('yardmaster.ambient');
const shared = globalThis as { [STORAGE]?: Storage };
shared[STORAGE] ??= new AsyncLocalStorage();
const storage = shared[STORAGE];

/** A value that follows the code which `run` starts, through its promises and timers. */
export class Ambient<T> {
  get value(): T | undefined {
    return storage.getStore()?.get(this) as T | undefined;
  }

  run<Result>(value: T, work: () => Result): Result {
    return storage.run(new Map(storage.getStore()).set(this, value), work);
  }
}

/** Runs `work` with no ambient values. For whatever outlives its caller, or serves other callers too. */
export function detached<Result>(work: () => Result): Result {
  return storage.getStore() ? storage.run(undefined, work) : work();
}
