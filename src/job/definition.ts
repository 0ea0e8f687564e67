import { type Attributes, RESOURCE_BOUNDARIES, URGENCIES } from '../routing/attributes.js';
import { DEFAULT_QUEUE, queueName } from '../routing/queues.js';
import type { Router } from '../routing/router.js';
import {
  boolean,
  callable,
  isRecord,
  listOf,
  matching,
  oneOf,
  options,
  Place,
  type Read,
  type Reader,
  type Shape,
} from '../support/options.js';
import type { Job } from './job.js';
import { type ArgsSchema, argsSchema } from './schema.js';
import type { WorkerOptions } from './worker-options.js';

export type Perform = (job: Job, ...args: unknown[]) => unknown;

/** A worker, checked and routed. */
export interface Definition extends Pick<WorkerOptions, 'retryIn' | 'retriesExhausted'> {
  readonly name: string;
  readonly aliases: readonly string[];
  readonly attributes: Attributes;
  readonly queue: string;
  /** Whether `queue` came from routing. */
  readonly routed: boolean;
  /** `true` stands for the app's `maxRetries`. */
  readonly retry: number | boolean;
  readonly schema: ArgsSchema | undefined;
  /** Undefined for a worker that runs elsewhere. */
  readonly perform: Perform | undefined;
  /** The options that belong to features, as their readers returned them. */
  readonly features: Readonly<Record<string, unknown>>;
  /** Returns what makes the ties of each job that has these terms, if this worker's jobs have any. */
  readonly tie?: (terms: JobTerms) => TieMaker;
  /** Whether a change to a job's context may change its ties. */
  readonly tiesReadContext?: boolean;
}

/** What is stored with a job besides its arguments, where that is not left to its worker. */
export interface JobTerms {
  readonly retry?: number | boolean;
  readonly contextJson?: string;
  readonly ties?: Record<string, unknown>;
  readonly fields?: Record<string, number>;
}

export type TieMaker = (args: readonly unknown[]) => Record<string, unknown>;

const DEFAULT_ATTRIBUTES = {
  urgency: 'low',
  resourceBoundary: 'unknown',
  hasExternalDependencies: false,
  idempotent: false,
  tags: [],
} as const;

/** What a selector can name. Sidekiq's Web UI also prints worker names unescaped. */
export const label: Reader<string> = matching(
  /^[\w:.-]{1,200}$/,
  'a name of up to 200 letters, digits and "_:.-"',
);

export const retryLimit: Reader<number | boolean> = (value, place) =>
  typeof value === 'boolean' || (Number.isSafeInteger(value) && (value as number) >= 0)
    ? (value as number | boolean)
    : place.expected('a number of retries, or false to discard a failed job', value);

const CORE_OPTIONS = {
  name: label,
  perform: callable<Perform>(),
  aliases: listOf(label),
  urgency: oneOf(URGENCIES),
  featureCategory: label,
  resourceBoundary: oneOf(RESOURCE_BOUNDARIES),
  hasExternalDependencies: boolean,
  tags: listOf(label),
  queueNamespace: label,
  idempotent: boolean,
  mailer: boolean,
  queue: queueName,
  retry: retryLimit,
  retryIn: callable<WorkerOptions['retryIn']>(),
  retriesExhausted: callable<WorkerOptions['retriesExhausted']>(),
  args: argsSchema,
};

export function define(given: unknown, router: Router, featureOptions: Shape = {}): Definition {
  const place: Place = Place.inCode(
    isRecord(given) && given.name ? `Worker ${String(given.name)}` : 'app.worker()',
  );
  const read = Object.entries(options({ ...CORE_OPTIONS, ...featureOptions })(given, place));
  const features = Object.fromEntries(read.filter(([option]) => option in featureOptions));
  const core: Read<typeof CORE_OPTIONS> = Object.fromEntries(
    read.filter(([option]) => option in CORE_OPTIONS),
  );
  const {
    name,
    aliases = [],
    retry = true,
    retryIn,
    retriesExhausted,
    args: schema,
    perform,
    ...stated
  } = core;
  if (!name) place.refuse("needs a name, such as name: 'SyncInvoiceWorker'. Jobs are stored under it.");
  if (stated.mailer && stated.queue) {
    place.refuse('has both mailer and queue. Mailers always use "mailers": keep one.');
  }

  const attributes: Attributes = { name, ...DEFAULT_ATTRIBUTES, ...stated };
  const { queue, routed } = router.route(attributes);
  return {
    name,
    aliases,
    attributes,
    queue,
    routed,
    retry,
    retryIn,
    retriesExhausted,
    schema,
    perform,
    features,
  };
}

/** Stands in for a worker of which only the name is known. */
export function placeholder(name: string): Definition {
  const nothing = { aliases: [], schema: undefined, perform: undefined, features: {} };
  return {
    name,
    attributes: { name, ...DEFAULT_ATTRIBUTES },
    queue: DEFAULT_QUEUE,
    routed: false,
    retry: true,
    ...nothing,
  };
}
