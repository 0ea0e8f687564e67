import { hash } from 'node:crypto';
import { StoredJob } from '../../job/payload.js';
import { DEFAULT_QUEUE } from '../../routing/queues.js';
import type { Connection } from '../../store/connection.js';
import { PLACE_LENGTH } from '../gates/lines.js';
import readScript from './read.lua.js';
import { type Shelf, toScore } from './shelves.js';

export const INVALID_JID = 'invalid-';
const DIGESTED_END = 16 * 1024;

/**
 * The last entry that was read from a shelf. An index alone would not do, since servers and producers move
 * every index: it only says where to start looking for the entry. In a set it counts from the first with `score`.
 */
export interface Bookmark {
  readonly digest: string;
  readonly index: number;
  readonly size: number;
  readonly score?: string;
  /** An earlier call has looked as far down as `index`. */
  readonly isSought?: boolean;
}

export interface Span {
  readonly shelf: Shelf;
  readonly skip: number;
  readonly most: number;
}

type Reply = [size: number, first: number, tiesBefore: number, members?: Buffer[], scores?: Buffer[]];

/** Reads the first span, and as many more as fit in one call. */
export async function readSpans(
  connection: Connection,
  spans: readonly Span[],
  bytesEach: number,
  after?: Bookmark,
): Promise<Slice[]> {
  const args = spans.flatMap(({ shelf, skip, most }) => [
    shelf.state,
    shelf.name,
    skip,
    most,
    shelf.isUneven ? 1 : 0,
  ]);
  const replies = await connection.run<Reply[]>(readScript, [
    bytesEach,
    after ? JSON.stringify(after) : '',
    ...args,
  ]);
  return replies.map((reply, index) => new Slice((spans[index] as Span).shelf, reply));
}

/** Entries that were next to each other on a shelf. */
export class Slice {
  readonly shelfSize: number;
  readonly first: number;
  /** As Redis has them. */
  readonly members: Buffer[];
  /** The bookmark was not found yet, so there are no members. */
  readonly isSeeking: boolean;
  readonly #tiesBefore: number;
  readonly #scores: Buffer[];

  constructor(
    readonly shelf: Shelf,
    [size, first, tiesBefore, members, scores = []]: Reply,
  ) {
    this.shelfSize = size;
    this.first = first;
    this.members = members ?? [];
    this.isSeeking = !members;
    this.#tiesBefore = tiesBefore;
    this.#scores = scores;
  }

  bytes(at: number): Buffer {
    const member = this.members[at] as Buffer;
    return this.shelf.state === 'waiting' ? member.subarray(PLACE_LENGTH) : member;
  }

  score(at: number): Buffer | undefined {
    return this.#scores[at];
  }

  bookmark(at: number): Bookmark {
    const mark = { digest: digestOf(this.members[at] as Buffer), size: this.shelfSize };
    const score = this.#scores[at];
    if (!score) return { ...mark, index: this.first + at };
    const firstTie = this.#scores.findIndex((each) => each.equals(score));
    return { ...mark, index: at - firstTie + (firstTie === 0 ? this.#tiesBefore : 0), score: String(score) };
  }
}

/** Of its two ends only, if its jid is there, since Redis would be slow to digest a huge entry. */
function digestOf(entry: Buffer): string {
  const ends = Buffer.concat([entry.subarray(0, DIGESTED_END), entry.subarray(-DIGESTED_END)]);
  return hash('sha1', ends.includes('"jid":') ? ends : entry);
}

/** One entry of a slice, parsed. */
export class Entry {
  readonly bytes: Buffer;
  /** Missing if the entry is not a job. */
  readonly job: StoredJob | undefined;

  constructor(
    readonly slice: Slice,
    readonly at: number,
  ) {
    this.bytes = slice.bytes(at);
    const parsed = StoredJob.parse(this.bytes);
    this.job = parsed instanceof StoredJob ? parsed : undefined;
  }

  /** An entry that is not a job is given one, so that it can be shown and deleted. */
  get jid(): string {
    return this.job?.fields.jid ?? INVALID_JID + hash('sha1', this.bytes).slice(0, 16);
  }

  get queue(): string | undefined {
    return this.slice.shelf.queue ?? (this.job && (this.job.text('queue') ?? DEFAULT_QUEUE));
  }

  get member(): Buffer {
    return this.slice.members[this.at] as Buffer;
  }

  /** In a set, when it is due or when it died, in seconds. */
  get score(): number | undefined {
    const score = this.slice.score(this.at);
    return score && toScore(score);
  }
}
