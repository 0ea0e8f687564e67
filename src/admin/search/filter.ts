import { JOB_STATES, type JobState } from '../../features/shelves/shelves.js';
import { selector } from '../../routing/selector.js';
import { boolean, listOf, matching, oneOf, type Read, type Reader } from '../../support/options.js';
import { isSecret } from '../../support/secrets.js';
import { argumentPath, valuesBy } from '../rules/options.js';

type Scalar = string | number | bigint | boolean | null;

/** Which jobs. A job must meet everything that is given. */
export interface JobFilter {
  /** Naming a state makes a search quicker, as the others are not read. */
  state?: JobState | readonly JobState[];
  /** One job's id. */
  jid?: string;
  /** A worker's name. Jobs under its aliases match too. */
  worker?: string;
  /** As in routing. Of a worker that is not known, only the name can match. */
  selector?: string;
  /** The jobs that are in this queue, or that have it as theirs while they are elsewhere. */
  queue?: string;
  /** Values by path, compared as text, as in `{ '0.tenant': 'acme' }`. */
  args?: Readonly<Record<string, Scalar>>;
  /** The same for `job.context`, as in `{ requestId: 'r-17' }`. */
  context?: Readonly<Record<string, Scalar>>;
  /** Part of the class, message or code of the error or of one behind it, in any case. */
  error?: string;
  /** Part of the jid, worker, arguments, context or error, in any case. */
  text?: string;
  /** The `id` of a group from `failures()`. */
  failure?: string;
  /** The id of a batch. */
  batch?: string;
  /** Only, or never, the entries that are not jobs. */
  invalid?: boolean;
}

/** An empty value would match everything, which a form's blank field must not do to a delete. */
export const someText = matching(/^.{1,10000}$/s, 'from 1 to 10,000 characters');

function visible(readPath: Reader<string>): Reader<string> {
  return (value, place) => {
    const path = readPath(value, place);
    return path.split('.').some(isSecret)
      ? place.refuse('is masked, so jobs cannot be found or grouped by it.')
      : path;
  };
}

export const visibleArgument = visible(argumentPath);

const states: Reader<JobState[]> = (value, place) => {
  const state = oneOf(JOB_STATES);
  const given = Array.isArray(value) ? listOf(state)(value, place) : [state(value, place)];
  if (given.length === 0) place.refuse('is an empty list. Name a state, or leave it out.');
  return JOB_STATES.filter((each) => given.includes(each));
};

export const FILTER_OPTIONS = {
  state: states,
  jid: someText,
  worker: someText,
  selector,
  queue: someText,
  args: valuesBy(visibleArgument),
  context: valuesBy(visible(someText)),
  error: someText,
  text: someText,
  failure: someText,
  batch: someText,
  invalid: boolean,
};

export type Filter = Read<typeof FILTER_OPTIONS>;
