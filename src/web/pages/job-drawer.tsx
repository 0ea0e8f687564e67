import type { Child } from 'hono/jsx';
import { errorLine } from '../../admin/words.js';
import type { JobDetail, JobLookup, JobState } from '../../index.js';
import { detailLines } from '../../support/thrown.js';
import { jobVerbsFor, VERBS } from '../actions/job-verbs.js';
import type { Visit } from '../page.js';
import { link, type Params } from '../params.js';
import { count, exactTime } from '../parts/format.js';
import { StateBadge, whereabouts } from '../parts/job-table.js';
import { ActionLink, Empty, Facts, QueueLink, Time, WorkerLink } from '../parts/text.js';

/** The reverse of `whereabouts`. */
export function lookupIn(params: Params): JobLookup & { state?: JobState } {
  return { state: params.get('in') as JobState | undefined, queue: params.get('on') };
}

export async function jobDrawer({ admin, params, signal }: Visit): Promise<Child> {
  const [jid, lookup] = [params.need('job'), lookupIn(params)];
  const job = await admin.job(jid, { ...lookup, signal });
  return (
    <aside class="drawer" aria-label="Job">
      <div class="heading">
        <h2>{job?.worker ?? 'Job'}</h2>
        <a
          id="close"
          class="button"
          href={params.link('jobs', { job: undefined, in: undefined, on: undefined })}
        >
          Close
        </a>
      </div>
      {job ? (
        <Details job={job} />
      ) : (
        <Empty>
          <code>{jid}</code>{' '}
          {lookup.state
            ? [
                `is no longer ${lookup.state}. `,
                <a href={params.link('jobs', { in: undefined, on: undefined })}>Look everywhere</a>,
              ]
            : 'was not found. Jobs that have finished leave no trace.'}
        </Empty>
      )}
    </aside>
  );
}

function Details({ job }: { job: JobDetail }) {
  const { batch } = job;
  const verbs = job.state === 'running' ? (['cancel'] as const) : jobVerbsFor([job.state]);
  const time = (at: number | null) =>
    at !== null && [<Time at={at} />, ' ', <span class="note exact">{exactTime(at)}</span>];
  return (
    <>
      <div class="why">
        <StateBadge job={job} />
        {job.why.map(({ text, kind }) => (
          <p>
            {text} {kind === 'rule' && <a href="rules">Rules</a>}
            {kind === 'limit' && <a href="limits">Limits</a>}
          </p>
        ))}
      </div>
      <div class="buttons">
        {verbs.map((action) => (
          <ActionLink
            href={link('job', { action, ...whereabouts(job) })}
            kind={VERBS[action].isDestructive ? 'danger' : undefined}
          >
            {VERBS[action].label}
          </ActionLink>
        ))}
      </div>
      <Facts
        of={{
          Id: <code>{job.jid}</code>,
          Worker: <WorkerLink name={job.worker} />,
          Queue: <QueueLink name={job.queue} />,
          Batch: batch && (
            <a href={link('batch', { id: batch })}>
              <code>{batch}</code>
            </a>
          ),
          'Failed attempts': count(job.failures),
          Created: time(job.createdAt),
          Enqueued: time(job.enqueuedAt),
          'Last failed': time(job.failedAt),
          Due: time(job.dueAt),
          Died: time(job.diedAt),
          Size: `${count(job.bytes)} bytes${job.isCut ? ', shown in part' : ''}`,
        }}
      />
      <Block title="Error" text={errorText(job)} />
      <Block title="Stored text" text={job.invalid} />
      <Block title="Arguments" text={asJson(job.args)} />
      <Block title="Context" text={asJson(job.context)} />
      <Block title="Other fields" text={asJson(job.fields)} />
    </>
  );
}

function errorText(job: JobDetail): string {
  const trace = [errorLine(job), ...job.stack].filter(Boolean).join('\n  ');
  return [trace, ...detailLines(job.error ?? {})].join('\n');
}

function asJson(value: object): string | null {
  return Object.keys(value).length > 0 ? JSON.stringify(value, undefined, 2) : null;
}

function Block({ title, text }: { title: string; text: string | null }) {
  if (!text) return null;
  return (
    <section>
      <h3>{title}</h3>
      <pre>{text}</pre>
    </section>
  );
}
