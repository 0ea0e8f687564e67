// The first thing that an operator reads: who is late, because of whom, and what to do.
import type { Backlog, Culprit, QueueStats, Rule, Stats } from '../../index.js';
import { link, texts } from '../params.js';
import { argumentName, count, estimate, jobs, percent, perSecond, span } from '../parts/format.js';
import { RuleLinks, selectorFor } from '../parts/rule-links.js';
import { Badge, QueueLink, toneOf, WorkerLink, WorkerLinks } from '../parts/text.js';

/** A backlog of this size is worth naming before it is late. */
const LARGE_BACKLOG = 1000;
const MOST_NEIGHBOURS = 3;
const MANY_FAILURES = 0.1;

export function isTroubled(queue: QueueStats): boolean {
  const isPressed = toneOf(queue.oldestWait, queue.waitTarget) !== undefined;
  return queue.isUnserved || isPressed || (queue.enqueued >= LARGE_BACKLOG && queue.waitTarget !== null);
}

interface Props {
  queue: QueueStats;
  backlog: Backlog;
  stats: Stats;
  rules: readonly Rule[];
  /** The other late queues are often victims of the first, so holding their jobs is not urged. */
  isFirst: boolean;
}

export function Verdict({ queue, backlog, stats, rules, isFirst }: Props) {
  const { largest } = backlog;
  const rule = largest && rules.find((each) => isFor(each, largest));
  const neighbours = stats.workers
    .filter((worker) => worker.queue === queue.name && worker.name !== largest?.worker)
    .sort((a, b) => (a.waitTarget ?? Number.MAX_VALUE) - (b.waitTarget ?? Number.MAX_VALUE));
  return (
    <div class={`verdict ${queue.isLate || queue.isUnserved ? 'is-bad' : 'is-warn'}`}>
      <div>
        <p class="headline">
          <QueueLink name={queue.name} /> {headline(queue)}
        </p>
        {largest && (
          <p class="culprit">
            {percent(largest.share)} of it is <WorkerLink name={largest.worker} />
            {Object.entries(largest.args).map(([path, value]) => [
              ', ',
              <code>
                {argumentName(path)}={value}
              </code>,
            ])}
            {backlog.sampled && <small class="note"> from a sample of {count(backlog.examined)}</small>}
          </p>
        )}
        <p class="note">
          {jobs(queue.enqueued)} queued
          {queue.overdue ? `, ${estimate(queue.overdue, queue.isEstimate)} overdue` : ''}. {trend(queue)}{' '}
          {cause(queue)}
        </p>
        <p class="note" hidden={neighbours.length === 0}>
          Also on this queue: <WorkerLinks workers={neighbours} most={MOST_NEIGHBOURS} />
        </p>
      </div>
      {largest && (
        <div class="buttons">
          {rule ? (
            <Badge tone="rule">a {rule.action} is in force</Badge>
          ) : (
            <RuleLinks worker={largest.worker} args={largest.args} isProminent={isFirst} />
          )}
          <a
            class="button"
            href={link('jobs', {
              state: 'queued',
              queue: queue.name,
              worker: largest.worker,
              args: largest.args,
            })}
          >
            See jobs
          </a>
        </div>
      )}
    </div>
  );
}

function isFor(rule: Rule, { worker, args }: Culprit): boolean {
  const values = texts(args);
  return (
    rule.state === 'live' &&
    rule.selector === selectorFor(worker) &&
    texts(rule.args).every((value) => values.includes(value))
  );
}

function headline({ isLate, isUnserved, urgency, oldestWait, waitTarget }: QueueStats): string {
  const state = isLate ? 'is late' : isUnserved ? 'has no server' : 'is backing up';
  if (!oldestWait) return `${state}.`;
  return `${state}: ${urgency} urgency waits ${span(oldestWait)}${waitTarget ? `, target ${span(waitTarget)}` : ''}.`;
}

function trend({ timeToDrain, inPerSecond, outPerSecond }: QueueStats): string {
  if (timeToDrain) return `Shrinking, and gone in about ${span(timeToDrain)}.`;
  if (inPerSecond === null || outPerSecond === null) return '';
  const flow = `${perSecond(inPerSecond)} in, ${perSecond(outPerSecond)} out.`;
  return `${inPerSecond > outPerSecond ? 'Growing' : 'Not shrinking'}: ${flow}`;
}

function cause({ isUnserved, slots, busySlots, failureRate, runTime }: QueueStats): string {
  if (isUnserved) return 'No process takes jobs from it.';
  return [
    `${count(busySlots)} of ${count(slots)} slots are busy.`,
    runTime && `Jobs take ${span(runTime.p95)} (p95).`,
    (failureRate ?? 0) >= MANY_FAILURES && `${percent(failureRate)} of attempts fail.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function QueueBadge({ queue }: { queue: QueueStats }) {
  if (queue.isUnserved) return <Badge tone="bad">no server</Badge>;
  if (queue.isLate) return <Badge tone="bad">late</Badge>;
  if (isTroubled(queue)) return <Badge tone="warn">backing up</Badge>;
  return <Badge>{queue.oldestWait === null ? 'wait unknown' : 'on time'}</Badge>;
}
