import { manifestOf, type WorkerInfo } from '../features/manifest/manifest.js';
import { mergeWorkers, publishedManifests } from '../features/manifest/published.js';
import type { Runtime } from '../server/runtime.js';
import { YardmasterError } from '../support/errors.js';

export async function workers({ registry, config, connection }: Runtime): Promise<WorkerInfo[]> {
  const own = manifestOf(registry, config.router).workers;
  return own.length > 0 ? [...own] : mergeWorkers(await publishedManifests(connection));
}

/** This app's workers together with the servers', for a view of the whole system. */
export async function everyWorker({ registry, config, connection }: Runtime): Promise<WorkerInfo[]> {
  return mergeWorkers([...(await publishedManifests(connection)), manifestOf(registry, config.router)]);
}

/** For an operation that can do nothing without knowing the workers. */
export function nothingPublished({ connection }: Runtime): YardmasterError {
  return new YardmasterError(
    'UNKNOWN_WORKER',
    `No server has published any workers to Redis at ${connection.where}. ` +
      'Check the address and the prefix, start a server, or name the app with -r.',
  );
}
