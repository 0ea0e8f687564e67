// Reads the samples of all queues that heartbeats take: see lua/sample.lua.
import type { Connection } from '../../store/connection.js';
import { DAY, HOUR, MINUTE, SECOND, WEEK } from '../../support/duration.js';

/** A sample of many queues can be tens of kilobytes. */
const SAMPLES_PER_CALL = 32;

/** Each list of samples by its step in seconds, with how far back it reaches. */
const SERIES = [
  { step: 0, reach: 5 * MINUTE },
  { step: 30, reach: HOUR },
  { step: 600, reach: DAY },
  { step: 3600, reach: WEEK },
] as const;

/** The counts are running totals, and `wait` is -1 if unknown. */
type Reading = [enqueued: number, wait: number, gated: number, processed: number, failed: number];

const UNUSED: Reading = [0, 0, 0, 0, 0];

export interface Sample {
  readonly at: number;
  readonly queues: Readonly<Record<string, Reading>>;
}

/** What happened to a queue between two samples, and how it stood at the second. */
export interface Change {
  readonly seconds: number;
  readonly enqueued: number;
  readonly gated: number;
  readonly oldestWait: number | null;
  readonly enqueuedGrowth: number;
  readonly gatedGrowth: number;
  readonly processed: number;
  readonly failed: number;
}

/** The samples of the last `period` before `now`, at the finest step that reaches so far, oldest first. */
export async function readSamples(connection: Connection, now: number, period: number): Promise<Sample[]> {
  const { step } = SERIES.find(({ reach }) => period <= reach) ?? SERIES[3];
  const key = `${connection.prefix}yardmaster:stats:samples:${step}`;
  const samples: Sample[] = [];
  for (let from = 0; ; from += SAMPLES_PER_CALL) {
    const page = await connection.call((redis) => redis.lrange(key, from, from + SAMPLES_PER_CALL - 1));
    for (const json of page) {
      const sample: Sample = JSON.parse(json);
      if (sample.at < now - period) return samples;
      // A sample that is added between two pages makes them overlap.
      if (sample.at < (samples[0]?.at ?? Infinity)) samples.unshift(sample);
    }
    if (page.length < SAMPLES_PER_CALL) return samples;
  }
}

export function changeOf(queue: string, from: Sample, to: Sample): Change {
  const [before, [enqueued, wait, gated, processed, failed]] = [readingOf(from, queue), readingOf(to, queue)];
  return {
    seconds: (to.at - from.at) / SECOND,
    enqueued,
    gated,
    oldestWait: wait < 0 ? null : wait,
    enqueuedGrowth: enqueued - before[0],
    gatedGrowth: gated - before[2],
    // A count falls only when it was deleted.
    processed: Math.max(0, processed - before[3]),
    failed: Math.max(0, failed - before[4]),
  };
}

/** Enqueues are not counted, which keeps them cheap: what came in has either gone out or is still there. */
export function arrivals({ processed, enqueuedGrowth, gatedGrowth }: Change): number {
  return Math.max(0, processed + enqueuedGrowth + gatedGrowth);
}

function readingOf({ queues }: Sample, queue: string): Reading {
  return Object.hasOwn(queues, queue) ? (queues[queue] as Reading) : UNUSED;
}
