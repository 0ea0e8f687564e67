export type Action = 'hold' | 'throttle' | 'reroute' | 'drop';

/** `limit` starts in any window of `per` milliseconds. */
export interface Rate {
  readonly limit: number;
  readonly per: number;
}

/** What an operator asked for. */
export interface Terms {
  readonly action: Action;
  readonly selector: string;
  /** Values by path, like `{ '0.tenant': 'acme' }`. A job must have all of them. */
  readonly args?: Readonly<Record<string, string>>;
  /** Only jobs taken from this queue. */
  readonly queue?: string;
  /** A throttle has this or `concurrency`. */
  readonly rate?: Rate;
  readonly concurrency?: number;
  /** A reroute's queue. */
  readonly to?: string;
  /** How quickly the waiting jobs go on when the rule ends. Default: at once. */
  readonly releaseRate?: Rate;
  readonly reason?: string;
  readonly by: string;
}

/** Times are in milliseconds, by Redis's clock. */
export interface Rule extends Terms {
  readonly id: string;
  /** `leaving` has ended, and some of its jobs still wait. */
  readonly state: 'live' | 'leaving' | 'ended';
  /** No two rules have the same. */
  readonly createdAt: number;
  readonly expiresAt?: number;
  readonly endedAt?: number;
  /** An ended rule that lacks this has expired. */
  readonly releasedBy?: string;
  /** How many jobs it has met. One that comes by again, for a retry say, counts again. */
  readonly hits: number;
  /** How many jobs wait at it now. */
  readonly waiting: number;
}

/** A rule as scripts give it. `terms` and `release` stay text there, as Lua would change JSON that it wrote. */
interface StoredRule extends Pick<Rule, 'createdAt' | 'expiresAt'> {
  /** With the id. */
  readonly terms: string;
  /** `releasedBy`, and the `releaseRate` that replaces that of the terms. */
  readonly release?: string;
  readonly releasedAt?: number;
  readonly hits?: number;
  /** Further hits: the jobs that were dropped or moved as it was made. */
  readonly swept?: number;
  readonly waiting?: number;
}

/** The rule as it is at the time `now`. */
export function parseRule(json: string, now: number): Rule {
  const stored: StoredRule = JSON.parse(json);
  const { createdAt, expiresAt, releasedAt, hits = 0, swept = 0, waiting = 0 } = stored;
  const terms: Terms & Pick<Rule, 'id'> = JSON.parse(stored.terms);
  const release: Pick<Rule, 'releasedBy' | 'releaseRate'> = stored.release
    ? JSON.parse(stored.release)
    : terms;
  const endedAt = releasedAt ?? (expiresAt !== undefined && expiresAt <= now ? expiresAt : undefined);
  return {
    ...terms,
    state: endedAt === undefined ? 'live' : waiting > 0 ? 'leaving' : 'ended',
    createdAt,
    expiresAt,
    endedAt,
    releasedBy: releasedAt ? release.releasedBy : undefined,
    releaseRate: release.releaseRate,
    hits: hits + swept,
    waiting,
  };
}

export function newestFirst(a: Rule, b: Rule): number {
  return b.createdAt - a.createdAt;
}
