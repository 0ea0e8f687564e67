import { YardmasterError } from '../support/errors.js';

/** Global, since the command and the app may have a copy of this package each. */
const IS_LOADING = Symbol.for('yardmaster.loadedByCommand');
const shared = globalThis as { [IS_LOADING]?: boolean };

export async function whileLoading<T>(load: () => Promise<T>): Promise<T> {
  shared[IS_LOADING] = true;
  return load().finally(() => delete shared[IS_LOADING]);
}

/** Such a server would take jobs beside the command's own, or in a command that only reads, and miss its signals. */
export function refuseStartWhileLoading(): void {
  if (!shared[IS_LOADING]) return;
  throw new YardmasterError(
    'INVALID_APP',
    'The app calls app.start() as it loads. The command starts servers itself, so move that call to a module ' +
      'that -r does not load.',
  );
}
