// Errors in a form that can pass between threads.
import { Fatal, RetryLater } from '../../job/verdicts.js';
import { YardmasterError } from '../../support/errors.js';
import { isError, summarize, toError } from '../../support/thrown.js';

/** The classes that both threads are sure to have, each before its own base. */
const BASES = [
  ...[RetryLater, Fatal, YardmasterError],
  ...[AggregateError, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError],
];
/** Parts of an error that are not among its enumerable properties. */
const HIDDEN = ['name', 'message', 'stack', 'code', 'cause', 'errors'];
/** In one tree. Others go as Node copies them. */
const MOST_ERRORS = 1000;

type PackedValue = { error: PackedError } | { list: PackedValue[] } | { plain: unknown };

/** Node's own copy of an error loses its name, its code and its other properties. */
export interface PackedError {
  readonly base: number;
  readonly className: string;
  readonly properties: [name: string, value: PackedValue, enumerable: boolean][];
}

export function packError(thrown: unknown, seen = new Set<unknown>()): PackedError {
  seen.add(thrown);
  const error = toError(thrown);
  const enumerable = Object.keys(error);
  const properties: PackedError['properties'] = [];
  for (const name of new Set([...HIDDEN.filter((name) => name in error), ...enumerable])) {
    try {
      const value = Reflect.get(error, name);
      const packed = packValue(value, seen, name === 'cause' || name === 'errors');
      properties.push([name, packed, enumerable.includes(name)]);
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

/** A cause or a member that cannot be copied goes as an error that describes it. */
function packValue(value: unknown, seen: Set<unknown>, isKept: boolean): PackedValue {
  const mayPack = !seen.has(value) && seen.size < MOST_ERRORS;
  if (mayPack && isError(value)) return { error: packError(value, seen) };
  if (mayPack && Array.isArray(value) && (isKept || value.some(isError))) {
    seen.add(value);
    return { list: value.map((each) => packValue(each, seen, isKept)) };
  }
  try {
    return { plain: structuredClone(value) };
  } catch (error) {
    if (mayPack && isKept) return { error: packError(value, seen) };
    throw error;
  }
}

function unpackValue(value: PackedValue): unknown {
  if ('error' in value) return unpackError(value.error);
  return 'list' in value ? value.list.map(unpackValue) : value.plain;
}
