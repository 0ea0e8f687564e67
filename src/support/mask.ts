// Everything of a job that an operator sees, in a log too, passes through here: secrets are masked, and bulk is cut.
import { isSecretIn, MASK, maskText } from './secrets.js';

const DEEPEST_LEVEL = 20;

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

/** Whether the value at `path` is masked, or is inside one that is. */
export function isMaskedAt(value: unknown, [step, ...rest]: readonly string[]): boolean {
  if (typeof value !== 'object' || value === null || step === undefined) return false;
  return isSecretIn(value, step) || isMaskedAt(Reflect.get(value, step), rest);
}

/** Whether `text`, such as a limit's key, was made from a string that is masked in `value`. */
export function reveals(text: string, value: unknown, isMasked = false, level = 0): boolean {
  if (typeof value === 'string') return isMasked && value !== '' && text.includes(value);
  if (typeof value !== 'object' || value === null || level > DEEPEST_LEVEL) return false;
  return Object.entries(value).some(([key, each]) =>
    reveals(text, each, isMasked || isSecretIn(value, key), level + 1),
  );
}

/** How much of one job is shown. */
export interface Room {
  readonly longestText: number;
  /** Each value counts for ten more than its text. */
  readonly characters: number;
}

/** Copies the parts of one job as plain JSON, masked, until its room is used up. `…` marks each cut. */
export class Excerpt {
  isCut = false;
  #left: number;

  constructor(private readonly room: Room) {
    this.#left = room.characters;
  }

  get isFull(): boolean {
    return this.#left <= 0;
  }

  text(text: string): string {
    const { longestText } = this.room;
    // The margin lets a secret that straddles the cut be recognised.
    const masked = maskText(text.slice(0, longestText + 500));
    const isWhole = masked.length <= longestText && text.length <= longestText + 500;
    this.#left -= Math.min(masked.length, longestText);
    // A copy, since a mere slice would keep the whole of a huge text in memory.
    return isWhole
      ? masked.toWellFormed()
      : Buffer.from(masked.slice(0, longestText)).toString() + this.#cut();
  }

  value(value: unknown, level = 0): Json {
    this.#left -= 10;
    if (value === null || typeof value === 'boolean' || Number.isFinite(value)) return value as Json;
    // As digits, a big integer survives JSON.
    if (typeof value !== 'object') return this.text(String(value));
    if (level > DEEPEST_LEVEL) return this.#cut();
    return Array.isArray(value) ? this.list(value, level) : this.record(value, level);
  }

  list(items: readonly unknown[], level = 0): Json[] {
    const shown: Json[] = [];
    for (const index of items.keys()) {
      if (this.isFull) return [...shown, this.#cut()];
      shown.push(this.member(items, index, level));
    }
    return shown;
  }

  record(record: object, level = 0): Record<string, Json> {
    const shown: [string, Json][] = [];
    for (const key of Object.keys(record)) {
      if (this.isFull) return Object.fromEntries([...shown, [this.#cut(), '…']]);
      shown.push([this.text(key), this.member(record, key, level)]);
    }
    return Object.fromEntries(shown);
  }

  member(parent: object, key: string | number, level = 0): Json {
    return this.value(isSecretIn(parent, key) ? MASK : Reflect.get(parent, key), level + 1);
  }

  #cut(): string {
    this.isCut = true;
    return '…';
  }
}

/** Whether some key or value that is not masked passes `test`. So a search cannot be used to spell out a secret. */
export function someVisibleText(value: unknown, test: (text: string) => boolean, level = 0): boolean {
  if (typeof value !== 'object' || value === null) {
    return value !== undefined && test(String(value)) && test(maskText(String(value)));
  }
  if (level > DEEPEST_LEVEL) return false;
  const isVisibleIn = (key: string | number) =>
    !isSecretIn(value, key) && someVisibleText(Reflect.get(value, key), test, level + 1);
  if (Array.isArray(value)) return value.some((_, index) => isVisibleIn(index));
  return Object.keys(value).some((key) => someVisibleText(key, test) || isVisibleIn(key));
}
