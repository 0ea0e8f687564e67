import type { Connection } from '../../store/connection.js';
import { scanTexts } from '../../store/scan.js';
import { findLines } from '../gates/lines.js';
import claimsScript from './find-claims.lua.js';
import measureScript from './measure.lua.js';
import { findQueues, queueOf } from './queues.js';

/** In the order of a listing. */
export const JOB_STATES = ['running', 'queued', 'waiting', 'retrying', 'scheduled', 'dead'] as const;

/**
 * Where a job is. `queued` waits for a server, and `waiting` at a limit, a hold or a throttle. `running` includes
 * claimed and about to start. A job that has finished has no state, as it leaves no trace.
 */
export type JobState = (typeof JOB_STATES)[number];

/** One sequence of jobs: a queue, a gate's line, one claim of a process, or the schedule, retry or dead set. */
export interface Shelf {
  readonly state: JobState;
  /** A queue; a line, "QUEUE GATE…"; "PROCESS CLAIM"; for a set "", or "reversed" to read it backwards. */
  readonly name: string;
  /** A set has jobs of any queue. */
  readonly queue: string | undefined;
  /** These three are as they were when the shelf was found. */
  readonly size: number;
  readonly lastScore: number | undefined;
  /** For a long queue: it has large jobs among small ones, so it must be read in short steps. */
  readonly isUneven?: boolean;
}

export interface ShelfQuery {
  readonly states: readonly JobState[];
  readonly queue?: string;
  /** Queues to look at even if Sidekiq's list lacks them. */
  readonly unlisted?: readonly string[];
  /** Reads the dead set from its newest job. */
  readonly newestDeadFirst?: boolean;
}

/** Measuring a claim looks at each of its jobs. */
const CLAIMS_PER_CALL = 10;
const SHELVES_PER_CALL = 500;

type Measure = [size: number, lastScore?: Buffer | null, isUneven?: 1 | null];

/** The shelves that have jobs, by state and then by name. */
export async function listShelves(connection: Connection, query: ShelfQuery): Promise<Shelf[]> {
  const byState = query.states.map(async (state) => {
    const names = (await namesOf(connection, state, query)).filter(
      (name) => query.queue === undefined || (queueIn(state, name) ?? query.queue) === query.queue,
    );
    return measure(connection, state, [...new Set(names)].sort());
  });
  return (await Promise.all(byState)).flat().filter(({ size }) => size > 0);
}

export function totalSize(shelves: readonly Shelf[]): number {
  return shelves.reduce((sum, { size }) => sum + size, 0);
}

async function namesOf(connection: Connection, state: JobState, query: ShelfQuery): Promise<string[]> {
  if (state === 'queued') {
    if (query.queue !== undefined) return [query.queue];
    return (await findQueues(connection, query.unlisted)).filled.map(queueOf);
  }
  if (state === 'waiting') return findLines(connection);
  if (state === 'running') return scanTexts(connection, claimsScript);
  return [state === 'dead' && query.newestDeadFirst ? 'reversed' : ''];
}

async function measure(connection: Connection, state: JobState, names: string[]): Promise<Shelf[]> {
  const shelves: Shelf[] = [];
  while (names.length > 0) {
    const batch = names.splice(0, state === 'running' ? CLAIMS_PER_CALL : SHELVES_PER_CALL);
    const measures = await connection.run<Measure[]>(measureScript, [state, ...batch]);
    for (const [index, [size, score, isUneven]] of measures.entries()) {
      const name = batch[index] as string;
      shelves.push({
        state,
        name,
        queue: queueIn(state, name),
        size,
        lastScore: score ? toScore(score) : undefined,
        isUneven: Boolean(isUneven),
      });
    }
  }
  return shelves;
}

function queueIn(state: JobState, name: string): string | undefined {
  if (state === 'running') return /^\S+ [^:]*:\d+:(.*)$/s.exec(name)?.[1];
  if (state === 'waiting') return name.split(' ', 1)[0];
  return state === 'queued' ? name : undefined;
}

export function toScore(text: Buffer): number {
  return Number(String(text).replace('inf', 'Infinity'));
}
