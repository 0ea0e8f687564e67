// Merges the sources. From strongest to weakest: flags, code, the environment, the file, defaults.
import { channel } from 'node:diagnostics_channel';
import { availableParallelism } from 'node:os';
import { basename } from 'node:path';
import type { ServerMiddleware } from '../job/job.js';
import type { Router } from '../routing/router.js';
import { type RedisAddress, redisAddress } from '../store/address.js';
import { DAY, MINUTE, SECOND } from '../support/duration.js';
import type { Logger } from '../support/log.js';
import { Place } from '../support/options.js';
import { readEnvironment } from './environment.js';
import { readConfigFile } from './file.js';
import { readFlags } from './flags.js';
import type { ServerOptions, YardmasterOptions } from './options.js';
import { buildRouter } from './routing.js';
import {
  type CapsuleSettings,
  DEFAULT_CAPSULE,
  MARKUP,
  MEBIBYTE,
  readServerSettings,
  readSettings,
  type Settings,
} from './schema.js';
import { checkServedQueues, type QueueOrder, queueOrder } from './served-queues.js';

/** An app's options, with the defaults filled in. `YardmasterOptions` explains each. */
export interface Config {
  readonly redis: RedisAddress;
  readonly prefix: string;
  readonly router: Router;
  readonly logger?: Logger | false;
  readonly verbose: boolean;
  readonly hotReload: boolean;
  readonly maxJobSize: number;
  readonly maxRetries: number;
  readonly environment: string;
  /** For the app to log once. */
  readonly warnings: string[];
  /** Kept apart, since the options of `app.start()` rank between the two. */
  readonly sources: { readonly flags: Settings; readonly others: Settings };
}

/** A server's options, with the defaults filled in and durations in milliseconds. */
export interface ServerConfig {
  readonly embedded: boolean;
  /** The first is `default`, unless `run --confine` has left it no queue. */
  readonly capsules: CapsuleConfig[];
  readonly shutdownTimeout: number;
  readonly lease: number;
  readonly maxCrashes: number;
  readonly maxStall: number;
  readonly deadMaxJobs: number;
  readonly deadTimeout: number;
  readonly allowEviction: boolean;
  /** An absolute path. */
  readonly require?: string;
  readonly tag: string;
  readonly labels: string[];
}

export interface CapsuleConfig {
  readonly name: string;
  readonly concurrency: number;
  readonly threads: boolean;
  readonly middleware: ServerMiddleware[];
  /** Absent if it serves every queue. */
  readonly queues?: QueueOrder;
}

/** Hears when no source names a Redis, before anything connects to localhost. `yardmaster dev` then starts one. */
export const NO_REDIS_NAMED = channel('yardmaster:no-redis-named');

export function loadConfig(options: YardmasterOptions = {}): Config {
  const place = Place.inCode('new Yardmaster()');
  const flags = readFlags();
  const code = readSettings(options, place);
  const variables = readEnvironment({ ...code, ...flags });
  const { configFile, environment = 'development' } = { ...variables, ...code, ...flags };
  const file = configFile ? readConfigFile(configFile, environment) : { layers: [], warnings: [] };
  if (code.queueRouting && file.layers.some((layer) => layer.queueRouting)) {
    place.at('queueRouting').refuse(`is also given in ${configFile}. Keep the routing in one of the two.`);
  }

  const others = merge([...file.layers, variables, code]);
  const settings = { ...others, ...flags };
  const router = buildRouter(settings.queueRouting, settings.extraQueues ?? []);
  checkQueues(settings, router);
  if (!settings.redis) NO_REDIS_NAMED.publish({});
  return {
    redis: settings.redis ?? redisAddress({}, place),
    prefix: settings.prefix ?? '',
    router,
    logger: settings.logger,
    verbose: settings.verbose ?? false,
    hotReload: settings.hotReload ?? false,
    maxJobSize: settings.maxJobSize ?? 8 * MEBIBYTE,
    maxRetries: settings.maxRetries ?? 25,
    environment,
    warnings: [...file.warnings, ...router.warnings],
    sources: { flags, others },
  };
}

export function serverConfig(config: Config, options: ServerOptions, embedded: boolean): ServerConfig {
  const { flags, others } = config.sources;
  const settings = { ...others, ...readServerSettings(options, Place.inCode('app.start()')), ...flags };
  checkQueues(settings, config.router);
  return {
    embedded,
    capsules: Array.from(capsulesOf(settings), ([name, capsule]) => capsuleConfig(name, capsule, embedded)),
    shutdownTimeout: settings.shutdownTimeout ?? 25 * SECOND,
    lease: settings.lease ?? 10 * SECOND,
    maxCrashes: settings.maxCrashes ?? 3,
    maxStall: settings.maxStall ?? 10 * MINUTE,
    deadMaxJobs: settings.deadMaxJobs ?? 100_000,
    deadTimeout: settings.deadTimeout ?? 180 * DAY,
    allowEviction: settings.allowEviction ?? false,
    require: settings.require,
    tag: settings.tag ?? basename(process.cwd()).replace(MARKUP, '_'),
    labels: settings.labels ?? [],
  };
}

/** The routing that the app of `config` would have under another file. Its extra queues stay allowed. */
export function loadRouter(path: string, config: Pick<Config, 'environment' | 'router'>): Router {
  const { layers } = readConfigFile(path, config.environment, ['queueRouting', 'extraQueues']);
  const { queueRouting, extraQueues = [] } = merge(layers);
  return buildRouter(queueRouting, [...config.router.queues, ...extraQueues]);
}

/** Later sources win, but extra queues add up: each source declares those that its own rules need. */
function merge(sources: readonly Settings[]): Settings {
  return Object.assign({}, ...sources, {
    extraQueues: sources.flatMap((source) => source.extraQueues ?? []),
  });
}

function capsulesOf({ capsules, concurrency, queues }: Settings): Map<string, CapsuleSettings> {
  const first = { ...capsules?.get(DEFAULT_CAPSULE), concurrency, queues };
  const others = [...(capsules ?? [])].filter(([name]) => name !== DEFAULT_CAPSULE);
  return new Map([[DEFAULT_CAPSULE, first], ...others]);
}

function checkQueues(settings: Settings, router: Router): void {
  for (const { queues = [] } of capsulesOf(settings).values()) checkServedQueues(queues, router.queues);
}

function capsuleConfig(name: string, capsule: CapsuleSettings, embedded: boolean): CapsuleConfig {
  const { threads = false, middleware = [], queues } = capsule;
  const slots = embedded ? 2 : 20;
  const concurrency = capsule.concurrency ?? (threads ? availableParallelism() : slots);
  return { name, concurrency, threads, middleware, queues: queues && queueOrder(queues) };
}
