import type { Connection } from '../../store/connection.js';
import { type Shelf, toScore } from './shelves.js';
import { type Bookmark, readSpans, type Slice } from './slice.js';

const SHELVES_PER_CALL = 200;
const SLICE_BYTES = 1024 * 1024;
const ALL = 2 ** 31;

/**
 * Reads shelves from end to end, a slice at a time, while servers and producers change them. It meets every job
 * that stays where it is. It meets one twice only if someone else removes the very entry that it had got to.
 */
export class Walk {
  /** How many shelves are done with, and how far it has got in the next. */
  done = 0;
  bookmark: Bookmark | undefined;
  /** Whether the present slice is the last before Redis is read again. */
  isLastInHand = false;
  #sizeAtStart = 0;
  #readFromShelf = 0;
  #lastKept = -1;

  constructor(
    private readonly connection: Connection,
    private readonly shelves: readonly Shelf[],
    after?: Bookmark,
  ) {
    this.bookmark = after;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Slice> {
    while (this.done < this.shelves.length) {
      const ahead = this.shelves.slice(this.done, this.done + SHELVES_PER_CALL);
      const spans = ahead.map((shelf) => ({ shelf, skip: 0, most: ALL }));
      const slices = await readSpans(this.connection, spans, SLICE_BYTES, this.bookmark);
      for (const slice of slices) {
        this.isLastInHand = slice === slices.at(-1);
        const isLast = this.#endsShelf(slice);
        this.#lastKept = slice.members.length - 1;
        if (slice.isSeeking) {
          this.bookmark = {
            ...(this.bookmark as Bookmark),
            index: slice.first,
            size: slice.shelfSize,
            isSought: true,
          };
        }
        yield slice;
        if (isLast) [this.done, this.bookmark, this.#readFromShelf] = [this.done + 1, undefined, 0];
        else if (this.#lastKept >= 0) this.bookmark = slice.bookmark(this.#lastKept);
      }
    }
  }

  /** For a caller that removes entries: the index of the present slice's last one that stays, or -1. */
  keptUpTo(at: number): void {
    this.#lastKept = at;
  }

  /** Producers cannot keep a walk going: it leaves out a set's later jobs, and gives up on a shelf that outgrows it. */
  #endsShelf(slice: Slice): boolean {
    const { shelf, members, first, shelfSize, isSeeking } = slice;
    if (isSeeking) return false;
    const isAtEnd = first + members.length >= shelfSize;
    // The caller may have moved jobs here from an earlier shelf.
    if (this.#readFromShelf === 0) this.#sizeAtStart = Math.max(shelf.size, shelfSize);
    this.#readFromShelf += members.length;
    const readCount = members.length;
    if (shelf.lastScore !== undefined && shelf.name !== 'reversed') {
      while (members.length > 0 && toScore(slice.score(members.length - 1) as Buffer) > shelf.lastScore)
        members.pop();
    }
    return isAtEnd || members.length < readCount || isOutrun(this.#sizeAtStart, this.#readFromShelf);
  }
}

/** Whether so much more has been read than a shelf had, that all which is left has come since. */
export function isOutrun(size: number, read: number): boolean {
  return read > 3 * size + 10_000;
}
