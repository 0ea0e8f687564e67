// ActiveJob stores a job as one object, whose `arguments` carry markers for Ruby's types.
import { isRecord } from '../support/options.js';

/** These say only which kind of Ruby hash an object was. */
const HASH_MARKERS = new Set(['_aj_symbol_keys', '_aj_ruby2_keywords', '_aj_hash_with_indifferent_access']);

/** What was given to `perform_later`, as plain JSON values. The stored job keeps its markers. */
export function activeJobArguments(args: unknown[]): unknown[] {
  const [job] = args;
  return isRecord(job) && Array.isArray(job.arguments) ? job.arguments.map(plain) : args;
}

function plain(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(plain);
  if (!isRecord(value)) return value;
  if (typeof value._aj_globalid === 'string') return value._aj_globalid;
  // Symbols, times, decimals and durations. An application's own type keeps the marker, which names it.
  const { _aj_serialized: serializer } = value;
  if (typeof serializer === 'string' && serializer.startsWith('ActiveJob::') && 'value' in value)
    return value.value;
  const entries = Object.entries(value).filter(([key]) => !HASH_MARKERS.has(key));
  return Object.fromEntries(entries.map(([key, each]) => [key, plain(each)]));
}
