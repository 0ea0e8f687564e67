import { loadConfig, serverConfig } from '../config/config.js';
import { readFlags, setFlags } from '../config/flags.js';
import { insistOnJsonLogs } from '../support/default-logger.js';
import { asUsage, UsageError } from './exit.js';
import type { ServerFlags } from './flags.js';
import { followReleases } from './release.js';

/** The file or folder that `-r` names, or else the config file. */
export function appPath(): string {
  const path = readFlags().require ?? serverConfig(loadConfig(), {}, false).require;
  if (path) return path;
  throw new UsageError('Name the file or folder that defines the app and its workers, as in -r src/jobs.ts.');
}

/** Checks the flags, and leaves them for each `new Yardmaster()` in this process, where they win over code. */
export function applyFlags(flags: ServerFlags): void {
  // A job thread that starts after a deploy has to load what the main thread did.
  const release = followReleases(flags)();
  const [require, configFile] = [flags.require, flags.config].map((path) => path && release(path));
  const { environment, redis, prefix, concurrency, tag, verbose } = flags;
  const renamed = { configFile, queues: flags.queue, shutdownTimeout: flags.timeout };
  setFlags({ require, environment, redis, prefix, concurrency, tag, verbose, ...renamed });
  if (flags.json) insistOnJsonLogs();
  asUsage(readFlags);
}
