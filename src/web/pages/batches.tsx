import type { BatchInfo } from '../../index.js';
import { type Page, refusal } from '../page.js';
import { link } from '../params.js';
import { Bar } from '../parts/charts.js';
import { count } from '../parts/format.js';
import { JobTable, jobsLink } from '../parts/job-table.js';
import { type Column, figure, minorFigure, Table } from '../parts/table.js';
import { ActionLink, Badge, Empty, Facts, Region, Time } from '../parts/text.js';

const PAGE_SIZE = 100;

export const batchesPage: Page = async ({ admin, params }) => {
  const offset = Number(params.get('offset') ?? 0);
  const batches = await admin.batches({ offset, limit: PAGE_SIZE });
  const body = (
    <Region id="batches">
      <Table
        rows={batches}
        columns={COLUMNS}
        empty={
          <>
            There are no batches here. Make one with <code>app.batch()</code>.
          </>
        }
      />
      {batches.length === PAGE_SIZE && (
        <a class="button" href={link('batches', { offset: offset + PAGE_SIZE })}>
          Next page
        </a>
      )}
    </Region>
  );
  return { title: 'Batches', section: 'Batches', body, isLive: true };
};

export const batchPage: Page = async ({ admin, params, signal }) => {
  const id = params.need('id');
  const batch = await admin.batch(id);
  if (!batch) throw refusal(`There is no batch ${id}. It may have expired.`);
  const { description, total, succeeded, failed, dropped, pending, callbacks } = batch;
  const deadParts = { batch: id, state: 'dead' } as const;
  const dead = failed > 0 ? await admin.jobs({ ...deadParts, budget: '80ms', signal }) : undefined;
  const states = Object.entries(callbacks).map(([name, { enqueued }]) => [
    name,
    enqueued ? 'enqueued' : 'not enqueued',
  ]);
  const body = (
    <>
      <Region id="figures">
        <div class="buttons">
          <a class="button" href={link('jobs', { batch: id })}>
            Jobs
          </a>
          {failed > 0 && (
            <ActionLink href={link('all-jobs', { action: 'retry', ...deadParts })}>Retry failed</ActionLink>
          )}
          {pending > 0 && (
            <ActionLink href={link('cancel-batch', { id })} kind="danger">
              Cancel
            </ActionLink>
          )}
        </div>
        <Facts
          inRow
          of={{
            State: state(batch),
            Progress: progress(batch),
            Jobs: count(total),
            Done: count(succeeded),
            Failed: count(failed),
            Dropped: count(dropped),
            Pending: count(pending),
          }}
        />
      </Region>
      <Region
        id="failed"
        title={dead && 'Failed parts'}
        note={<a href={link('jobs', deadParts)}>Search the whole dead set</a>}
      >
        {dead &&
          (dead.jobs.length > 0 ? (
            <JobTable jobs={dead.jobs} linkTo={jobsLink(deadParts)} />
          ) : (
            <Empty>None is among the latest dead jobs.</Empty>
          ))}
      </Region>
      <Region id="details" title="Details and callbacks">
        <Facts
          of={{
            Id: <code>{id}</code>,
            Created: <Time at={batch.createdAt} />,
            Ended: <Time at={batch.endedAt} />,
            Expires: <Time at={pending > 0 ? null : batch.expiresAt} />,
            ...Object.fromEntries(states),
          }}
        />
      </Region>
    </>
  );
  return { title: description || `Batch ${id}`, section: 'Batches', body, isLive: true };
};

const COLUMNS: Column<BatchInfo>[] = [
  {
    label: 'Batch',
    kind: 'text',
    cell: ({ id, description }) => <a href={link('batch', { id })}>{description || <code>{id}</code>}</a>,
  },
  { label: 'State', cell: state },
  { label: '', cell: progress },
  figure('Done', ({ succeeded }) => count(succeeded)),
  figure('Failed', ({ failed }) => <span class={failed > 0 ? 'bad' : undefined}>{count(failed)}</span>),
  figure('Pending', ({ pending }) => count(pending)),
  minorFigure('Created', ({ createdAt }) => <Time at={createdAt} />),
];

function state({ state, failed }: BatchInfo) {
  const hasFailed = state === 'complete' && failed > 0;
  return (
    <Badge tone={hasFailed || state === 'abandoned' ? 'bad' : undefined}>
      {hasFailed ? 'ended with failures' : state}
    </Badge>
  );
}

function progress({ total, succeeded, failed }: BatchInfo) {
  // One failure among thousands must still be seen.
  return (
    <Bar parts={{ failed: failed > 0 ? Math.max(0.02, failed / total) : 0, share: succeeded / total }} />
  );
}
