import { YardmasterError } from '../support/errors.js';
import { Place } from '../support/options.js';
import { type OptionName, readSettings, type Settings } from './schema.js';

/** For each option, the variables that can give it. The first that is set wins. */
const VARIABLES: readonly (readonly [OptionName, () => string[]])[] = [
  ['redis', () => [redisVariable()]],
  ['prefix', () => ['YARDMASTER_PREFIX']],
  ['configFile', () => ['YARDMASTER_CONFIG']],
  ['concurrency', () => ['YARDMASTER_CONCURRENCY']],
  ['environment', () => ['APP_ENV', 'NODE_ENV', 'RAILS_ENV', 'RACK_ENV']],
];

/** An empty variable counts as unset, as Compose and Helm leave them so. */
export function variable(name: string): string | undefined {
  return (Object.hasOwn(process.env, name) && process.env[name]) || undefined;
}

/** Skips what is `overridden`: that REDIS_URL may be meant for another library, in a form of its own. */
export function readEnvironment(overridden: Settings): Settings {
  const settings: Settings = {};
  for (const [option, names] of VARIABLES) {
    const name = option in overridden ? undefined : names().find(variable);
    if (!name) continue;
    const place = new Place({ isText: true, locate: () => name });
    Object.assign(settings, readSettings({ [option]: variable(name) }, place));
  }
  return settings;
}

/** As in Sidekiq, REDIS_PROVIDER holds the name of the variable that holds the URL. */
function redisVariable(): string {
  const name = variable('REDIS_PROVIDER');
  if (!name || variable(name)) return name ?? 'REDIS_URL';
  // Anything but a name may be the URL itself, password and all.
  const problem = /^\w+$/.test(name) ? `names ${name}, which is not set` : 'is not the name of a variable';
  const fix = 'Set it to the name of the variable that holds the URL, or unset it and use REDIS_URL.';
  throw new YardmasterError('INVALID_OPTION', `REDIS_PROVIDER ${problem}. ${fix}`);
}
