// Readers check what users pass, in code, flags, the environment or a file, and say where a mistake is.
import { inspect, types } from 'node:util';
import { type ErrorCode, YardmasterError } from './errors.js';
import { suggest } from './suggest.js';

export type Path = readonly (string | number)[];

export interface Source {
  /** Names a place for a person: `new Yardmaster(): capsules.cpu`, or `sidekiq.yml:4: concurrency`. */
  locate(path: Path): string;
  /** Flags, the environment and files hold text, where `"5"` is a number and a bare duration is seconds. */
  readonly isText: boolean;
  /** The code of its errors, if not `INVALID_OPTION`. */
  readonly code?: ErrorCode;
}

/** Where a value came from. */
export class Place {
  constructor(
    readonly source: Source,
    readonly path: Path = [],
  ) {}

  /** The argument of a call, such as `performIn()`. */
  static inCode(call: string): Place {
    return new Place({ isText: false, locate: (path) => (path.length ? `${call}: ${dotted(path)}` : call) });
  }

  get name(): string {
    return this.source.locate(this.path);
  }

  at(step: string | number): Place {
    return new Place(this.source, [...this.path, step]);
  }

  /** `problem` continues a sentence that starts with this place. */
  refuse(problem: string): never {
    throw new YardmasterError(this.source.code ?? 'INVALID_OPTION', `${this.name} ${problem}`);
  }

  expected(what: string, value: unknown): never {
    return this.refuse(`must be ${what}, not ${quote(value)}.`);
  }
}

export type Reader<T> = (value: unknown, place: Place) => T;
export type Shape = Record<string, Reader<unknown>>;
export type Read<S extends Shape> = { [K in keyof S]?: ReturnType<S[K]> };

export function dotted(path: Path): string {
  return path.map((step, i) => (typeof step === 'number' ? `[${step}]` : i ? `.${step}` : step)).join('');
}

export function quote(value: unknown): string {
  if (typeof value === 'string') {
    // A Redis URL given in the wrong place must not take its password into a log.
    const shown = value.replace(/:\/\/.*/s, '://…');
    return JSON.stringify(shown.length > 80 ? `${shown.slice(0, 80)}…` : shown);
  }
  if (Array.isArray(value)) return 'a list';
  if (types.isPromise(value)) return 'a promise';
  if (!isRecord(value)) return inspect(value);
  // Objects are not printed: one may hold a password.
  const kind = Object.getPrototypeOf(value)?.constructor?.name;
  return kind && kind !== 'Object' ? `an instance of ${kind}` : 'an object';
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const record: Reader<Record<string, unknown>> = (value, place) =>
  isRecord(value) ? value : place.expected('an object', value);

export const text: Reader<string> = (value, place) => {
  if (place.source.isText && typeof value === 'number') return String(value);
  return typeof value === 'string' ? value : place.expected('a string', value);
};

export const boolean: Reader<boolean> = (value, place) => {
  const word = place.source.isText && typeof value === 'string' ? value : '';
  if (/^(true|yes|on)$/i.test(word)) return true;
  if (/^(false|no|off)$/i.test(word)) return false;
  return typeof value === 'boolean' ? value : place.expected('true or false', value);
};

export function integer(min: number, max = Number.MAX_SAFE_INTEGER): Reader<number> {
  const range = max === Number.MAX_SAFE_INTEGER ? `of ${min} or more` : `from ${min} to ${max}`;
  return (value, place) => {
    const number = place.source.isText && typeof value === 'string' && /^\d+$/.test(value) ? +value : value;
    if (typeof number === 'number' && Number.isInteger(number) && number >= min && number <= max)
      return number;
    return place.expected(`a whole number ${range}`, value);
  };
}

export function matching(pattern: RegExp, what: string): Reader<string> {
  return (value, place) => {
    const string = text(value, place);
    return pattern.test(string) ? string : place.expected(what, value);
  };
}

export function oneOf<const T extends string>(choices: readonly T[]): Reader<T> {
  return (value, place) =>
    choices.find((choice) => choice === value) ??
    place.refuse(`cannot be ${quote(value)}. ${suggest(String(value), choices)}`);
}

export function callable<F>(): Reader<F> {
  return (value, place) => (typeof value === 'function' ? (value as F) : place.expected('a function', value));
}

/** By its shape, since a test's sandbox, such as jsdom's, has a class of its own. */
export const abortSignal: Reader<AbortSignal> = (value, place) =>
  isRecord(value) && 'aborted' in value && 'addEventListener' in value
    ? (value as unknown as AbortSignal)
    : place.expected('an AbortSignal', value);

export function listOf<T>(item: Reader<T>): Reader<T[]> {
  return (value, place) =>
    Array.isArray(value)
      ? Array.from(value, (each, index) => item(each, place.at(index)))
      : place.expected('a list', value);
}

export function mapOf<T>(key: Reader<string>, item: Reader<T>): Reader<Map<string, T>> {
  return (value, place) => {
    if (!isRecord(value)) return place.expected('a map of names to values', value);
    const entries: [string, unknown][] = types.isMap(value)
      ? [...(value as Map<string, unknown>)]
      : Object.entries(value);
    return new Map(entries.map(([name, each]) => [key(name, place.at(name)), item(each, place.at(name))]));
  };
}

/** An object whose options are all optional. Unknown ones are refused, and `undefined` ones left out. */
export function options<S extends Shape>(shape: S): Reader<Read<S>> {
  return (value, place) => {
    if (!isRecord(value))
      return place.expected(
        `an object with options such as ${Object.keys(shape).slice(0, 2).join(' and ')}`,
        value,
      );
    const read: Record<string, unknown> = {};
    for (const [name, given] of Object.entries(value)) {
      const reader = Object.hasOwn(shape, name)
        ? (shape[name] as Reader<unknown>)
        : place.at(name).refuse(`is not an option. ${suggest(name, Object.keys(shape))}`);
      if (given !== undefined) read[name] = reader(given, place.at(name));
    }
    return read as Read<S>;
  };
}
