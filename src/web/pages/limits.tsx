import type { LimitedKey } from '../../index.js';
import type { Page } from '../page.js';
import { link } from '../params.js';
import { Bar } from '../parts/charts.js';
import { count, span, UNKNOWN } from '../parts/format.js';
import { type Column, figure, minorFigure, Table } from '../parts/table.js';
import { Badge, Region, Time, WorkerLink } from '../parts/text.js';

export const limitsPage: Page = async ({ admin }) => {
  const { keys, total, isComplete } = await admin.limits();
  const note = `${count(keys.length)} of ${isComplete ? '' : 'over '}${count(total)}`;
  const body = (
    <Region id="limits" title={total > 0 && 'Busiest keys'} note={note}>
      <Table
        rows={keys}
        columns={COLUMNS}
        empty="No job is running or waiting under a limit, a hold or a throttle."
      />
    </Region>
  );
  return { title: 'Limits', section: 'Limits', body, isLive: true };
};

const COLUMNS: Column<LimitedKey>[] = [
  { label: 'Of', cell: ownerLink },
  { label: 'Key', kind: 'text', cell: ({ key }) => key !== null && <code>{key}</code> },
  { label: 'State', cell: state },
  figure('In use', use),
  {
    label: '',
    isMinor: true,
    cell: ({ used, limit }) => Boolean(limit) && <Bar parts={{ share: used / (limit ?? 1) }} />,
  },
  figure('Waiting', ({ kind, owner, waiting }) => (
    <a href={link('jobs', { state: 'waiting', worker: kind !== 'rule' && kind !== 'cron' && owner })}>
      {count(waiting)}
    </a>
  )),
  figure('Oldest wait', ({ waiting, oldestWait }) => span(waiting > 0 ? oldestWait : null)),
  minorFigure('Opens', ({ blockedUntil }) => <Time at={blockedUntil} />),
];

function ownerLink({ kind, owner }: LimitedKey) {
  if (kind === 'cron') return <a href="cron">Cron {owner}</a>;
  return kind === 'rule' ? <a href="rules">Rule {owner}</a> : <WorkerLink name={owner} />;
}

function state({ kind, limit, isFull }: LimitedKey) {
  if (limit === null) return <Badge>lifted</Badge>;
  if (kind === 'rule') return <Badge tone="rule">{limit === 0 ? 'held' : 'throttled'}</Badge>;
  return isFull ? <Badge tone="warn">full</Badge> : <Badge>open</Badge>;
}

function use({ used, limit, per }: LimitedKey): string {
  return limit ? `${count(used)} of ${count(limit)} ${per ? `per ${span(per)}` : 'at once'}` : UNKNOWN;
}
