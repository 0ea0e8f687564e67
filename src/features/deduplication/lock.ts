import type { Definition, JobTerms } from '../../job/definition.js';
import { canonical, fingerprint, keyOf } from '../../job/key.js';
import { HOUR } from '../../support/duration.js';
import type { Settings } from './options.js';

/** A job's tie to its lock. It travels with the job, so that any script can renew or free the lock. */
export interface Lock {
  /** `WORKER:DIGEST`, and then `.DIGEST` for a context that counts. */
  key: string;
  ttl: number;
  /** For `until: 'executed'`. */
  coversRun?: true;
  rerun?: true;
  batch?: unknown;
  expiresIn?: unknown;
}

/** What `traceJobs()` adds to each job's context. */
const TRACING = 'trace';

export function settingsOf({ features }: Definition): Settings | undefined {
  return features.deduplicate as Settings | undefined;
}

/** Whether all of a job's context counts, since the worker does not say what makes jobs twins. */
export function countsWholeContext(settings: Settings | undefined): boolean {
  return settings !== undefined && !settings.key && !settings.context;
}

/** Returns what makes the lock of each job that has these terms. */
export function lockMaker(
  worker: Definition,
  settings: Settings,
  terms: JobTerms,
): (args: readonly unknown[]) => Lock {
  const { key, until, ttl = HOUR, rerun } = settings;
  const [ownOptions, context] = [describeOptions(worker, terms), describeContext(settings, terms)];
  return (args) => {
    const work = key ? keyOf(`${worker.name}: deduplicate`, key, args) : canonical(args);
    return {
      // Without the queue, so that a change of routing finds the same lock.
      key: `${worker.name}:${fingerprint(ownOptions + work)}${context}`,
      ttl,
      coversRun: until === 'executed' || undefined,
      rerun: rerun || undefined,
      batch: terms.ties?.batch,
      expiresIn: terms.fields?.expires_in_ms ?? worker.features.expiresIn,
    };
  };
}

/** The options that a job does not share with its worker. Each decides whether its work is done, or who hears of it. */
function describeOptions({ features, retry }: Definition, { ties, fields, ...terms }: JobTerms): string {
  const unless = (usual: unknown, own: unknown) => (own === usual ? undefined : own);
  const options = JSON.stringify({
    batch: ties?.batch,
    keepResult: unless(features.keepResult ?? false, ties?.result),
    expiresIn: unless(features.expiresIn, fields?.expires_in_ms),
    timeout: unless(features.timeout, fields?.timeout_ms),
    retry: unless(retry, terms.retry),
  });
  return options === '{}' ? '' : `${options}\0`;
}

function describeContext(settings: Settings, { contextJson }: JobTerms): string {
  if (!contextJson) return '';
  const counts = (name: string) =>
    countsWholeContext(settings) ? name !== TRACING : settings.context?.includes(name);
  const values = Object.entries(JSON.parse(contextJson)).filter(([name]) => counts(name));
  return values.length > 0 ? `.${fingerprint(canonical(Object.fromEntries(values)))}` : '';
}
