import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';
import { Place } from '../support/options.js';
import { readSettings, type Settings } from './schema.js';

/** The command line's options as they were typed, by the name of the option that each sets. */
export interface Flags {
  redis?: string;
  prefix?: string;
  configFile?: string;
  environment?: string;
  require?: string;
  concurrency?: string;
  queues?: readonly string[];
  shutdownTimeout?: string;
  tag?: string;
  verbose?: boolean | string;
}

const KEY = 'yardmaster:flags';
const SPELLINGS: Record<string, string> = {
  configFile: 'config',
  queues: 'queue',
  shutdownTimeout: 'timeout',
};
const COMMAND_LINE = new Place({
  isText: true,
  locate: ([option = '']) => `--${SPELLINGS[option] ?? option}`,
});

/**
 * Leaves the flags for the `new Yardmaster()` in the app that is about to be loaded. Job threads inherit them, as
 * they load the same app. A process that a job starts does not, as it may run another.
 */
export function setFlags(flags: Flags): void {
  setEnvironmentData(KEY, { ...flags, queues: flags.queues?.length ? flags.queues : undefined });
}

export function readFlags(): Settings {
  return readSettings(getEnvironmentData(KEY) ?? {}, COMMAND_LINE);
}
