// Turns the groups on the command line into the queues of each process.
import { existsSync } from 'node:fs';
import { BRAVO, refuseQueue } from '../../config/routing.js';
import { queueName } from '../../routing/queues.js';
import { Place, quote } from '../../support/options.js';
import { nearest } from '../../support/suggest.js';

const EVERYTHING = '*';

/** Queues with their weights. */
export type Group = ReadonlyMap<string, number>;

/** What the app knows of queues. */
export interface Catalog {
  readonly everything: Group;
  /** Those that the options `queues` and `capsules` name. */
  readonly configured: readonly string[];
  /** All of these, and those of workers that run elsewhere. */
  readonly known: readonly string[];
}

export interface Plan {
  readonly groups: Group[];
  readonly warnings: string[];
}

export function planGroups(written: readonly string[], isNegated: boolean, catalog: Catalog): Plan {
  const { everything, configured, known } = catalog;
  const named = new Set<string>();
  const groups = (written.length > 0 ? written : [EVERYTHING]).map((text) => {
    const place = new Place({ isText: true, locate: () => `The group ${quote(text)}` });
    const group = text.trim() === EVERYTHING ? everything : readGroup(text, place, catalog);
    for (const name of group.keys()) named.add(name);
    return isNegated ? negate(group, everything, place) : group;
  });

  const strangers = [...named].filter((name) => !known.includes(name));
  const missed =
    isNegated || groups.includes(everything)
      ? configured.filter((name) => !everything.has(name) && !named.has(name))
      : [];
  const warnings = [
    ...strangers.map((name) => `The app knows no queue ${quote(name)}. Check its spelling.`),
    ...missed.map((name) => `No process serves the configured queue ${quote(name)}. Add it to extra_queues.`),
  ];
  return { groups, warnings };
}

function negate(group: Group, everything: Group, place: Place): Group {
  const rest = new Map([...everything].filter(([name]) => !group.has(name)));
  if (rest.size === 0) place.refuse('has every queue, so --negate leaves none. Name those to leave out.');
  return rest;
}

function readGroup(text: string, place: Place, { known }: Catalog): Group {
  const weights = new Map<string, number>();
  for (const part of text.split(',').map((part) => part.trim())) {
    if (!part) place.refuse('has an empty name. Write queues with one comma between them, as in alpha,beta.');
    if (part === EVERYTHING) place.refuse('mixes * with names. Give * as a group of its own.');
    const name = queueName(part, place);
    if (!known.includes(name)) refuseSlip(name, place, known);
    weights.set(name, (weights.get(name) ?? 0) + 1);
  }
  return weights;
}

/** Any name may be served, Ruby's say, unless it looks like a mistake. */
function refuseSlip(name: string, place: Place, known: readonly string[]): void {
  if (/^\d+$/.test(name)) place.refuse('has a number. To favour a queue, repeat it, as in alpha,alpha,beta.');
  if (existsSync(name))
    place.refuse("names a file. Put * in quotes, as '*', or if it is a queue, add it to extra_queues.");
  if (name === BRAVO || nearest(name, known)) refuseQueue(name, place, known);
}
