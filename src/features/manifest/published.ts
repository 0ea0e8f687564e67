import type { Connection } from '../../store/connection.js';
import { byName, type Manifest, type WorkerInfo } from './manifest.js';
import { type LiveProcess, liveProcesses } from './processes.js';
import read from './read.lua.js';

/**
 * The live servers' manifests, the newest release's first. With no live server, the last one published.
 * A release is as old as its oldest server, so one that restarts during a deploy does not make it new.
 */
export async function publishedManifests(
  connection: Connection,
  processes?: readonly LiveProcess[],
): Promise<Manifest[]> {
  const oldestFirst = (processes ?? (await liveProcesses(connection)))
    .flatMap(({ fields }) => fields.manifest ?? [])
    .reverse();
  return readManifests(connection, [...new Set(oldestFirst)].reverse());
}

/** The manifests of all recent releases, whether or not they still have servers. */
export async function storedManifests(connection: Connection): Promise<Manifest[]> {
  const digests = await connection.call((redis) =>
    redis.zrange(`${connection.prefix}yardmaster:manifests`, 0, -1),
  );
  return readManifests(connection, digests);
}

async function readManifests(connection: Connection, digests: string[]): Promise<Manifest[]> {
  const found = await connection.run<Buffer[]>(read, digests);
  return found.map((json) => JSON.parse(String(json)));
}

/** Where servers disagree about a worker, as in a rolling deploy, the first manifest describes it. */
export function mergeWorkers(manifests: readonly Manifest[]): WorkerInfo[] {
  const merged = new Map<string, WorkerInfo>();
  const formerNames = new Set<string>();
  for (const worker of manifests.flatMap(({ workers }) => workers)) {
    if (formerNames.has(worker.name)) continue;
    const newer = merged.get(worker.name) ?? worker;
    merged.set(worker.name, { ...newer, canPerform: newer.canPerform || worker.canPerform });
    for (const alias of newer.aliases) if (!merged.has(alias)) formerNames.add(alias);
  }
  return [...merged.values()].sort(byName);
}
