import type { StoredJob } from '../../job/payload.js';
import type { Action, Rule } from './rule.js';

/**
 * Which of the live rules that cover a job, newest first, decides its fate: a drop comes before a hold, and a
 * hold before a reroute. With none of those, all its throttles apply.
 */
export function ruling<R extends Rule>(rules: readonly R[], job: StoredJob, queue: string): R | undefined {
  const newest = (action: Action) => rules.find((rule) => rule.action === action);
  const reroute = newest('reroute');
  return (
    newest('drop') ?? newest('hold') ?? (reroute && wouldMove(reroute, job, queue) ? reroute : undefined)
  );
}

/** The JSON of a job that `rule` moves. */
export function rerouted({ to, createdAt }: Rule, job: StoredJob): string {
  return job.with({ queue: to, rerouted: `${createdAt} ${to}` });
}

/** A job that one rule has moved is moved on only by a newer one, so reroutes cannot loop. */
function wouldMove({ to, createdAt }: Rule, job: StoredJob, queue: string): boolean {
  const [movedAt, movedTo] = job.text('rerouted')?.split(' ') ?? [];
  return to !== queue && !(movedTo === queue && Number(movedAt) >= createdAt);
}
