// Routing rules as users write them, in either form.
import { types } from 'node:util';
import { queueName, STANDARD_QUEUES } from '../routing/queues.js';
import { Router, type RoutingRule } from '../routing/router.js';
import { parseSelector, selector } from '../routing/selector.js';
import { isRecord, listOf, type Place, quote, type Reader } from '../support/options.js';
import { nearest } from '../support/suggest.js';

/** A rule keeps its place, because its queue can be checked only once every source has added its extra queues. */
export interface WrittenRule extends RoutingRule {
  readonly place: Place;
}

export const DEFAULT_RULES: readonly RoutingRule[] = [
  { selector: parseSelector('urgency=high'), queue: 'alpha' },
];

/** The queues follow the NATO alphabet but for this one letter. */
export const BRAVO = 'bravo';

export const queueRouting: Reader<WrittenRule[]> = (value, place) => {
  if (Array.isArray(value)) return listOf(listedRule)(value, place);
  return inWrittenOrder(value, place).map(([queue, written]) => {
    const at = place.at(queue);
    if (/[=*]/.test(queue)) at.refuse('is the wrong way round: write the queue first, then its selector.');
    return { queue: queueName(queue, at), selector: selector(written, at), place: at };
  });
};

const listedRule: Reader<WrittenRule> = (value, place) => {
  if (!Array.isArray(value) || value.length < 2) {
    return place.refuse('must be a selector and a queue, such as ["urgency=high", "alpha"].');
  }
  const [written, queue, ...more]: unknown[] = value;
  if (more.some((item) => item !== null)) {
    place.refuse(
      'has more than a selector and a queue. Put a selector with commas in quotes, and leave out any shard: ' +
        'an app uses one Redis.',
    );
  }
  return {
    selector: selector(written, place.at(0)),
    queue: queue === null || queue === '' ? null : queueName(queue, place.at(1)),
    place: place.at(1),
  };
};

function inWrittenOrder(value: unknown, place: Place): [string, unknown][] {
  if (types.isMap(value)) return [...(value as Map<string, unknown>)];
  if (!isRecord(value)) return place.expected('a map of queue to selector, or a list of rules', value);
  const entries = Object.entries(value);
  const [first] = entries[0] ?? [''];
  if (entries.length > 1 && /^\d+$/.test(first)) {
    const fix = 'Write the rules as a list of [selector, queue].';
    place.at(first).refuse(`has lost its place in the order, as JavaScript moves numeric keys first. ${fix}`);
  }
  return entries;
}

export function buildRouter(
  rules: readonly WrittenRule[] | undefined,
  extraQueues: readonly string[],
): Router {
  const router = new Router(
    rules?.map(({ selector, queue }) => ({ selector, queue })) ?? DEFAULT_RULES,
    extraQueues,
  );
  for (const { queue, place } of rules ?? []) {
    if (queue !== null && !router.queues.includes(queue)) refuseQueue(queue, place, router.queues);
  }
  return router;
}

export function refuseQueue(queue: string, place: Place, known: readonly string[]): never {
  const guess = queue === BRAVO ? 'beta' : nearest(queue, known);
  const fix = guess ? `Did you mean "${guess}"?` : `The standard queues are ${STANDARD_QUEUES.join(', ')}.`;
  const option = place.source.isText ? 'extra_queues' : 'extraQueues';
  return place.refuse(
    `names the unknown queue ${quote(queue)}. ${fix} To keep the name, add it to ${option}.`,
  );
}
