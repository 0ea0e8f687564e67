// What the keys of a config file mean.
import { type OptionName, SCHEMA } from './schema.js';

/** Sidekiq's and GitLab's names for our options. */
const SYNONYMS = new Map<string, OptionName>([
  ['timeout', 'shutdownTimeout'],
  ['deadTimeoutInSeconds', 'deadTimeout'],
  ['routingRules', 'queueRouting'],
]);

/** Keys of Sidekiq, its common gems and GitLab's `sidekiq:` section that mean nothing here. */
const IGNORED = new Set(
  `average_scheduled_poll_interval backtrace_cleaner blocking cron_jobs cron_poll_interval cron_schedule_file daemon
  dynamic dynamic_every enabled environment index limits listened_queues_only log_format logfile
  logged_job_attributes max_iteration_runtime on_complex_arguments pidfile poll_interval poll_interval_average
  process_limits profile reap_connections redis_idle_timeout schedule scheduler skip_default_job_logging strict`
    .split(/\s+/)
    .map(camelCase),
);

/** A file can name neither itself nor the environment that picks its section. */
const OPTIONS = Object.keys(SCHEMA).filter((name) => name !== 'configFile' && name !== 'environment');

/** The keys to suggest in place of an unknown one. */
export const FILE_KEYS: readonly string[] = [...OPTIONS, ...SYNONYMS.keys()].map((name) =>
  name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`),
);

export function camelCase(key: string): string {
  return key.replace(/_([a-z])/g, (_match, letter: string) => letter.toUpperCase());
}

/** The option that a key sets, if any. */
export function optionOf(key: string): OptionName | undefined {
  const name = camelCase(key);
  return SYNONYMS.get(name) ?? (OPTIONS.includes(name) ? (name as OptionName) : undefined);
}

export function isIgnored(key: string): boolean {
  return IGNORED.has(camelCase(key));
}
