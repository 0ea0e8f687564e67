// Errors and log fields in a form that can pass between threads.
import { configure } from 'safe-stable-stringify';
import { Fatal, RetryLater } from '../../job/verdicts.js';
import { YardmasterError } from '../../support/errors.js';
import type { Fields } from '../../support/log.js';
import { isError, summarize, toError } from '../../support/thrown.js';

/** The classes that both threads are sure to have, each before its own base. */
const BASES = [
  ...[RetryLater, Fatal, YardmasterError],
  ...[AggregateError, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError],
];
/** Parts of an error that are not among its enumerable properties. */
const HIDDEN = ['name', 'message', 'stack', 'code', 'cause', 'errors'];
const DEEPEST_CAUSE = 4;

const stringify = configure({ deterministic: false });

type PackedValue = { error: PackedError } | { errors: PackedError[] } | { plain: unknown };

/** Node's own copy of an error loses its name, its code and its other properties. */
export interface PackedError {
  readonly base: number;
  readonly className: string;
  readonly properties: [name: string, value: PackedValue, enumerable: boolean][];
}

export function packError(thrown: unknown, depth = 0): PackedError {
  const error = toError(thrown);
  const enumerable = Object.keys(error);
  const properties: PackedError['properties'] = [];
  for (const name of new Set([...HIDDEN.filter((name) => name in error), ...enumerable])) {
    try {
      properties.push([name, packValue(Reflect.get(error, name), depth), enumerable.includes(name)]);
    } catch {
      // What cannot be read or copied, such as a socket, stays behind.
    }
  }
  const base = BASES.findIndex((Base) => error instanceof Base);
  return { base, className: error.constructor?.name ?? summarize(error).name, properties };
}

/** The copy is of a class with the original's name, which extends the nearest class that both threads have. */
export function unpackError({ base, className, properties }: PackedError): Error {
  const Base = (BASES[base] ?? Error) as ErrorConstructor;
  const Class = Object.defineProperty(class extends Base {}, 'name', { value: className });
  const error: Error = Reflect.construct(Error, [], className === Base.name ? Base : Class);
  for (const [name, packed, enumerable] of properties) {
    const value = unpackValue(packed);
    Object.defineProperty(error, name, { value, enumerable, writable: true, configurable: true });
  }
  return error;
}

function packValue(value: unknown, depth: number): PackedValue {
  if (depth < DEEPEST_CAUSE) {
    if (isError(value)) return { error: packError(value, depth + 1) };
    if (Array.isArray(value) && value.every(isError))
      return { errors: value.map((error) => packError(error, depth + 1)) };
  }
  return { plain: structuredClone(value) };
}

function unpackValue(value: PackedValue): unknown {
  if ('error' in value) return unpackError(value.error);
  return 'errors' in value ? value.errors.map(unpackError) : value.plain;
}

/** Objects go as JSON: a structured copy would refuse methods, and reveal what a `toJSON` hides. */
export function packFields(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, packField(value)]));
}

function packField(value: unknown): unknown {
  if (typeof value === 'bigint' || value instanceof Date) return value;
  const json = stringify(value, (_, part) => (typeof part === 'bigint' ? String(part) : part));
  return json && JSON.parse(json);
}
