import type { StoredJob } from '../job/payload.js';
import type { Runtime } from '../server/runtime.js';
import { Matcher } from './search/matcher.js';
import { sample } from './search/sample.js';
import { findShelves, type JobState } from './search/shelves.js';

const SAMPLE_SIZE = 2000;
const LONGEST_NAME = 200;

export interface Sighting {
  readonly job: StoredJob;
  /** As the job names it, which may be by an alias. */
  readonly worker: string;
  readonly queue: string | undefined;
  /** How many jobs it stands for. */
  readonly weight: number;
}

export interface Sightings {
  readonly sampled: boolean;
  readonly jobs: readonly Sighting[];
}

/** The jobs in a state, or if they are many, the sample that `backlog()` would take. */
export async function sight(runtime: Runtime, state: JobState): Promise<Sightings> {
  const shelves = await findShelves(runtime, { states: [state] });
  const terms = { matcher: new Matcher({}, new Map()), most: SAMPLE_SIZE };
  const jobs: Sighting[] = [];
  const { sampled } = await sample(runtime.connection, shelves, terms, ({ job, queue }, weight) => {
    if (job) jobs.push({ job, worker: job.workerName.slice(0, LONGEST_NAME), queue, weight });
  });
  return { sampled, jobs };
}
