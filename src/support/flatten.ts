// Describes a thrown value as text. Masking comes first, since its rules need the structure that the text loses.
import { inspect, types } from 'node:util';
import { isSecret, isSecretIn, MASK, maskText } from './secrets.js';

const SHOWN = { depth: 2, maxArrayLength: 100, maxStringLength: 10_000, customInspect: false };
/** An error's other properties often hold requests. */
const ERROR_PARTS = ['message', 'code', 'stack', 'cause'];

export function flatten(value: unknown): string {
  try {
    return inspect(masked(value, 0), SHOWN);
  } catch {
    return 'The value could not be read, as one of its properties throws.';
  }
}

/** Copies only as much as `inspect` shows. */
function masked(value: unknown, level: number): unknown {
  // The margin lets a secret that straddles the cut be recognised.
  if (typeof value === 'string') return maskText(value.slice(0, SHOWN.maxStringLength + 500));
  if (typeof value !== 'object' || value === null || level > SHOWN.depth) return value;
  if (types.isDate(value) || types.isRegExp(value) || types.isBoxedPrimitive(value)) return value;
  if (ArrayBuffer.isView(value) || types.isAnyArrayBuffer(value)) return `[${value.byteLength} bytes]`;
  if (types.isSet(value)) return new Set(masked([...value], level) as unknown[]);

  const member = (each: unknown, isMasked = false) => (isMasked ? MASK : masked(each, level + 1));
  if (Array.isArray(value)) {
    const items = value.slice(0, SHOWN.maxArrayLength).map((each, n) => member(each, isSecretIn(value, n)));
    return Object.assign(items, { length: value.length });
  }
  if (types.isMap(value)) {
    const isMasked = (key: unknown) => typeof key === 'string' && isSecret(key);
    return new Map(Array.from(value, ([key, each]) => [member(key), member(each, isMasked(key))]));
  }
  const copy = emptyLike(value);
  for (const [key, property] of properties(value)) {
    // A getter is named, and not run.
    if ('value' in property) property.value = member(property.value, isSecretIn(value, String(key)));
    Object.defineProperty(copy, key, property);
  }
  return copy;
}

function properties(value: object): [PropertyKey, PropertyDescriptor][] {
  if (!(value instanceof Error || types.isNativeError(value))) {
    // With symbols, under which a `Response` has its status.
    return Reflect.ownKeys(value).map((key) => [key, Object.getOwnPropertyDescriptor(value, key) ?? {}]);
  }
  const parts = value instanceof AggregateError ? [...ERROR_PARTS, 'errors'] : ERROR_PARTS;
  return parts
    .filter((key) => key in value)
    .map((key) => [key, { value: Reflect.get(value, key), enumerable: true }]);
}

/** Keeps only the name of the class, whose own code could fail on a copy. */
function emptyLike(value: object): object {
  const name = Object.getPrototypeOf(value)?.constructor?.name;
  return !name || name === 'Object' ? {} : new (Object.defineProperty(class {}, 'name', { value: name }))();
}
