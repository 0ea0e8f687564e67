// The queues that a capsule serves, in the forms that Sidekiq takes.
import { queueName } from '../routing/queues.js';
import { integer, listOf, Place, quote, type Reader } from '../support/options.js';
import { BRAVO, refuseQueue } from './routing.js';

export interface ServedQueue {
  readonly name: string;
  readonly weight?: number;
  readonly place: Place;
}

export interface QueueOrder {
  /** No weight was given, so a queue is served only while those before it are empty. */
  readonly strict: boolean;
  /** In written order, with 1 where no weight was given. */
  readonly weights: Map<string, number>;
}

const HEAVIEST = 1_000_000;

export const servedQueues: Reader<ServedQueue[]> = (value, place) => {
  const queues = listOf(servedQueue)(value, place);
  if (queues.length === 0) place.refuse('is empty, so no job would run. Name at least one queue.');
  const seen = new Set<string>();
  for (const { name, place } of queues) {
    if (seen.has(name))
      place.refuse(`repeats ${quote(name)}. To favour a queue, give it a weight: "${name},2".`);
    seen.add(name);
  }
  return queues;
};

const servedQueue: Reader<ServedQueue> = (value, place) => {
  const parts: unknown = typeof value === 'string' ? value.split(',').map((part) => part.trim()) : value;
  if (!Array.isArray(parts) || parts.length > 2 || /^[a-z]/i.test(String(parts[1] ?? ''))) {
    const forms = 'one queue, alone or with a weight: "alpha", "alpha,3" or ["alpha", 3]';
    return place.refuse(`must be ${forms}. Give each queue separately.`);
  }
  const [name, weight]: unknown[] = parts;
  const weightPlace = new Place({ ...place.source, isText: true, locate: () => `${place.name}: the weight` });
  return {
    name: queueName(name, place),
    weight: weight === undefined ? undefined : integer(1, HEAVIEST)(weight, weightPlace),
    place,
  };
};

/** Any name may be served, Ruby's say, apart from two likely slips, which must be declared as extra queues. */
export function checkServedQueues(queues: readonly ServedQueue[], known: readonly string[]): void {
  for (const { name, place } of queues) {
    if (known.includes(name)) continue;
    if (name === BRAVO) refuseQueue(name, place, known);
    if (/^\d+$/.test(name)) {
      place.refuse(`is a weight without its queue. Write the two as one item, such as "alpha,${name}".`);
    }
  }
}

export function queueOrder(queues: readonly ServedQueue[]): QueueOrder {
  return {
    strict: queues.every(({ weight }) => weight === undefined),
    weights: new Map(queues.map(({ name, weight }) => [name, weight ?? 1])),
  };
}
