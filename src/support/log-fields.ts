// Makes what is logged safe to keep and to pass on: a masked copy, of bounded size.
import { types } from 'node:util';
import { Excerpt, type Json, type Room } from './mask.js';
import { type ErrorSummary, isError, mapTexts, summarize } from './thrown.js';

export type Fields = Record<string, unknown>;

const ONE_LINE: Room = { longestText: 10_000, characters: 30_000 };
/** For each field that comes after a line's room is used up, so that a huge field does not cost the line its jid. */
const ONE_FIELD: Room = { longestText: 100, characters: 100 };
const CHARACTERS_PER_FIELD = 200;

/** Takes any value, as `JSON.stringify` would see it, where a job has only JSON. */
class LogExcerpt extends Excerpt {
  readonly #ancestors: unknown[] = [];

  override value(value: unknown, level = 0): Json {
    if (typeof value === 'function' || typeof value === 'symbol') return this.value(undefined);
    if (value === undefined || typeof value === 'bigint' || types.isDate(value)) {
      super.value(null);
      // Each logger has its own way to write these.
      return value as unknown as Json;
    }
    if (typeof value !== 'object' || value === null) return super.value(value, level);
    if (this.#ancestors.includes(value)) return super.value('[Circular]');
    this.#ancestors.push(value);
    const shown = super.value(plain(value), level);
    this.#ancestors.pop();
    return shown;
  }
}

function plain(value: object): unknown {
  if (isError(value)) return summarize(value);
  if (ArrayBuffer.isView(value)) return `[${value.byteLength} bytes]`;
  if (types.isMap(value) || types.isSet(value)) return [...value];
  return 'toJSON' in value && typeof value.toJSON === 'function' ? value.toJSON() : value;
}

/** The room goes to the last fields first: they are the line's own, and the first are its job's context. */
export function maskLine(fields: Fields, message: string, room = ONE_LINE): [Fields, string] {
  const excerpt = new LogExcerpt(room);
  const shownMessage = excerpt.text(message);
  const names = Object.keys(fields);
  const surplus = names.length - room.characters / CHARACTERS_PER_FIELD;
  const kept = names.filter((name, index) => index >= surplus || name === 'worker' || name === 'jid');
  const shown = kept.reverse().map((name): [string, Json] => {
    const within = excerpt.isFull ? new LogExcerpt(ONE_FIELD) : excerpt;
    return [within.text(name), within.member(fields, name)];
  });
  if (kept.length < names.length) shown.push(['…', '…']);
  return [Object.fromEntries(shown.reverse()), shownMessage];
}

/** An error as a log would have it, for output of other kinds. */
export function maskError(thrown: unknown): ErrorSummary {
  const excerpt = new Excerpt(ONE_LINE);
  return mapTexts(summarize(thrown), (text) => excerpt.text(text));
}
