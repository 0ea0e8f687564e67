import { loadConfig, serverConfig } from '../config/config.js';
import { readFlags } from '../config/flags.js';
import { UsageError } from './exit.js';

/** The file or folder that `-r` names, or else the config file. */
export function appPath(): string {
  const path = readFlags().require ?? serverConfig(loadConfig(), {}, false).require;
  if (path) return path;
  throw new UsageError('Name the file or folder that defines the app and its workers, as in -r src/jobs.ts.');
}
