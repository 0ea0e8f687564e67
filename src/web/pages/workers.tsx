import { groupBy } from '../../admin/lists.js';
import type { WorkerStats } from '../../index.js';
import { orRefusal, type Page } from '../page.js';
import { count, estimate, percent, perSecond } from '../parts/format.js';
import { Field } from '../parts/forms.js';
import { type Column, figure, minorFigure, Table } from '../parts/table.js';
import { AgainstTarget, Badge, Empty, Problem, QueueLink, Region, WorkerLink } from '../parts/text.js';

/** A browser takes too long over more rows than this, every two seconds. */
const MOST_WORKERS = 600;
const NO_CATEGORY = 'No feature category';

interface Props {
  workers: WorkerStats[];
  sampled: boolean;
  isGrouped: boolean;
}

export const workersPage: Page = async ({ admin, params }) => {
  const stats = await admin.stats();
  const select = params.get('selector');
  const routes = select === undefined ? undefined : await orRefusal(() => admin.routes({ select }));
  const selected = routes && new Set(routes instanceof Error ? [] : routes.workers.map(({ name }) => name));
  const workers = stats.workers
    .filter(({ name }) => selected?.has(name) ?? true)
    .sort((a, b) => b.enqueued - a.enqueued || b.processed - a.processed)
    .slice(0, MOST_WORKERS);
  const body = (
    <>
      <form class="filters" action="workers">
        <Field
          label="Selector"
          name="selector"
          value={select}
          example="urgency=high&feature_category=billing"
        />
        <button type="submit">Filter</button>
        <label class="check">
          <input type="checkbox" name="grouped" checked={Boolean(params.get('grouped'))} /> By feature
          category
        </label>
      </form>
      {routes instanceof Error ? (
        <Problem error={routes} />
      ) : (
        <Region
          id="workers"
          title={`${count(workers.length)} of ${count(stats.workers.length)}, busiest first`}
          note={`Over the last five minutes${stats.sampled ? '. ~ is estimated from a sample' : ''}`}
        >
          {workers.length > 0 ? (
            <Workers workers={workers} sampled={stats.sampled} isGrouped={Boolean(params.get('grouped'))} />
          ) : select ? (
            <Empty>
              No worker matches <code>{select}</code>. <a href="workers">Clear the filter</a>
            </Empty>
          ) : (
            <Empty>
              No server has published its workers. Start one with <code>yardmaster run -r app.ts</code>.
            </Empty>
          )}
        </Region>
      )}
    </>
  );
  return { title: 'Workers', section: 'Workers', body, stats, isLive: true };
};

function Workers({ workers, sampled, isGrouped }: Props) {
  const columns: Column<WorkerStats>[] = [
    { label: 'Worker', kind: 'text', cell: ({ name }) => <WorkerLink name={name} /> },
    {
      label: 'Urgency',
      cell: ({ isKnown, urgency }) => (isKnown ? urgency : <Badge tone="warn">unknown</Badge>),
    },
    { label: 'Queue', isMinor: true, cell: ({ queue }) => <QueueLink name={queue} /> },
    figure('Queued', (worker) => estimate(worker.enqueued, sampled)),
    figure('Oldest wait', ({ enqueued, oldestWait, waitTarget }) => (
      <AgainstTarget value={sampled && enqueued === 0 ? undefined : oldestWait} target={waitTarget} />
    )),
    minorFigure('Running', ({ running }) => count(running)),
    minorFigure('Out', ({ outPerSecond }) => perSecond(outPerSecond)),
    minorFigure('Wait p95', ({ wait, waitTarget }) => (
      <AgainstTarget value={wait?.p95} target={waitTarget} />
    )),
    minorFigure('Run p95', ({ runTime, runTarget }) => (
      <AgainstTarget value={runTime?.p95} target={runTarget} />
    )),
    figure('Failing', ({ failureRate }) => percent(failureRate)),
  ];
  if (!isGrouped) return <Table rows={workers} columns={columns} />;
  const categoryOf = ({ featureCategory }: WorkerStats) => featureCategory ?? NO_CATEGORY;
  const rows = [...groupBy(workers, categoryOf).values()].flat();
  return <Table rows={rows} columns={columns} groupOf={categoryOf} />;
}
