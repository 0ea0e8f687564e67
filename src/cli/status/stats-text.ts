// Statistics, in words and tables.
import type { QueueStats, Stats, WorkerStats } from '../../admin/stats/types.js';
import { counted } from '../../admin/words.js';
import { jobsIn } from '../../features/statistics/overdue.js';
import { formatDuration } from '../../support/duration.js';
import { type Cell, table } from '../table.js';

const MOST_WORKERS = 15;
const NONE = '-';

const TOTALS = [
  'processes',
  'slots',
  'running',
  'enqueued',
  'gated',
  'scheduled',
  'retrying',
  'dead',
  'processed',
  'failed',
  'expired',
] as const;
const QUEUE_HEAD = 'QUEUE,STATE,ENQUEUED,GATED,OVERDUE,OLDEST,TARGET,IN/S,OUT/S,DRAINS IN,BUSY'.split(',');
const WORKER_HEAD = 'WORKER,QUEUE,ENQUEUED,RUNNING,PROCESSED,FAILED,P95 WAIT,P95 RUN'.split(',');

export function showStats({ at, since, sampled, totals, queues, workers }: Stats): string[] {
  const counts = table([TOTALS.map((name) => name.toUpperCase()), TOTALS.map((name) => totals[name])]);
  const lines = [...verdict(queues, totals.slots), '', ...counts];
  if (queues.length > 0) lines.push('', ...table([QUEUE_HEAD, ...queues.map(queueRow)]));

  const active = workers.filter((worker) => load(worker) > 0).sort((a, b) => load(b) - load(a));
  if (active.length === 0) return lines;
  const shown = active.length > MOST_WORKERS ? `The busiest ${MOST_WORKERS} of ` : '';
  const caption = `${shown}${counted(active.length, 'active worker')}, over the last ${formatDuration(at - since)}.`;
  return [
    ...lines,
    '',
    ...table([WORKER_HEAD, ...active.slice(0, MOST_WORKERS).map((worker) => workerRow(worker, sampled))]),
    '',
    caption,
  ];
}

function verdict(queues: readonly QueueStats[], slots: number): string[] {
  const troubles = queues.flatMap((queue) => {
    const { name, isUnserved, isLate, isEstimate, overdue, urgency, oldestWait, waitTarget } = queue;
    if (isUnserved)
      return `${name} has ${isEstimate ? 'about ' : ''}${counted(jobsIn(queue), 'job')} and no server.`;
    if (!isLate) return [];
    const [state, bound] = overdue === null && queue.enqueued === 0 ? ['may be', 'up to '] : ['is', ''];
    return `${name} ${state} late: ${urgency} urgency waits ${bound}${span(oldestWait)}, target ${span(waitTarget)}.`;
  });
  if (troubles.length > 0) return troubles;
  return [
    slots > 0
      ? 'No queue is late.'
      : 'No server is taking jobs. If one should be, check the address and the prefix.',
  ];
}

function queueRow(queue: QueueStats): Cell[] {
  const { name, enqueued, gated, overdue, oldestWait, waitTarget, timeToDrain, busySlots, slots } = queue;
  const state = queue.isUnserved ? 'unserved' : queue.isLate ? 'late' : 'ok';
  const [oldest, drain] = [enqueued > 0 || oldestWait ? span(oldestWait) : NONE, span(timeToDrain || null)];
  const rates = [queue.inPerSecond, queue.outPerSecond].map((rate) =>
    rate === null ? NONE : Math.round(rate * 10) / 10,
  );
  const sizes = [enqueued, gated, estimate(overdue ?? 0, queue.isEstimate)];
  return [name, state, ...sizes, oldest, span(waitTarget), ...rates, drain, `${busySlots}/${slots}`];
}

function workerRow(worker: WorkerStats, sampled: boolean): Cell[] {
  const { name, queue, enqueued, running, processed, failed, wait, runTime } = worker;
  const times = [span(wait?.p95), span(runTime?.p95)];
  return [name, queue ?? '(unknown)', estimate(enqueued, sampled), running, processed, failed, ...times];
}

/** A sample that met none does not show that there are none. */
function estimate(count: number, isEstimate: boolean): Cell {
  return isEstimate ? (count > 0 ? `~${count}` : '?') : count;
}

function load({ enqueued, running, processed }: WorkerStats): number {
  return enqueued + running + processed;
}

function span(ms: number | null = null): string {
  return ms === null ? NONE : formatDuration(ms);
}
