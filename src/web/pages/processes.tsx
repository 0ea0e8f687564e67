import type { ProcessInfo } from '../../index.js';
import { formatBytes } from '../../support/bytes.js';
import type { Page } from '../page.js';
import { link } from '../params.js';
import { count, span, UNKNOWN } from '../parts/format.js';
import { Arguments, jobsLink } from '../parts/job-table.js';
import { type Column, Table } from '../parts/table.js';
import { ActionLink, Badge, Empty, Region, Time } from '../parts/text.js';

const LONGEST_RUNNING = 20;
const MOST_QUEUES_NAMED = 4;

type Running = ProcessInfo['jobs'][number] & { readonly process: string };

export const processesPage: Page = async ({ admin }) => {
  const processes = await admin.processes({ jobs: LONGEST_RUNNING });
  const running = processes
    .flatMap((process) => process.jobs.map((job) => ({ ...job, process: nameOf(process) })))
    .sort((a, b) => b.runningFor - a.runningFor)
    .slice(0, LONGEST_RUNNING);
  const body = (
    <>
      <Region id="processes">
        {processes.length > 0 ? (
          <Table rows={processes} columns={PROCESSES} />
        ) : (
          <Empty>
            No server is running. Start one with <code>yardmaster run -r app.ts</code>.
          </Empty>
        )}
      </Region>
      <Region id="running" title="Longest-running jobs" note="As of each process's last heartbeat">
        {running.length > 0 ? <Table rows={running} columns={JOBS} /> : <Empty>No job is running.</Empty>}
      </Region>
    </>
  );
  return { title: 'Processes', section: 'Processes', body, isLive: true };
};

const PROCESSES: Column<ProcessInfo>[] = [
  {
    label: 'Process',
    cell: (process) => [
      <code title={process.identity}>{nameOf(process)}</code>,
      <div class="note">{[process.tag, process.version].filter(Boolean).join(' · ')}</div>,
    ],
  },
  { label: 'State', cell: state },
  { label: 'Capsules', kind: 'prose', cell: ({ capsules }) => capsules.map(capsule) },
  { label: 'Memory', kind: 'number', cell: ({ memory }) => (memory ? formatBytes(memory) : UNKNOWN) },
  { label: 'Loop lag', kind: 'number', cell: ({ lag }) => span(lag) },
  { label: 'Heartbeat', kind: 'number', cell: ({ heartbeatAge }) => `${span(heartbeatAge)} ago` },
  { label: 'Started', kind: 'number', isMinor: true, cell: ({ startedAt }) => <Time at={startedAt} /> },
  { label: '', kind: 'actions', cell: actions },
];

const JOBS: Column<Running>[] = [
  {
    label: 'Worker',
    cell: ({ jid, worker }) => (
      <a href={link('jobs', { state: 'running', job: jid, in: 'running' })}>{worker}</a>
    ),
  },
  { label: 'Arguments', kind: 'text', cell: ({ args }) => <Arguments args={args} linkTo={jobsLink({})} /> },
  { label: 'Process', isMinor: true, cell: ({ process }) => <code>{process}</code> },
  { label: 'Running for', kind: 'number', cell: ({ runningFor }) => span(runningFor) },
];

function nameOf({ hostname, pid }: ProcessInfo): string {
  return `${hostname}:${pid}`;
}

function state({ stalledFor, isQuiet }: ProcessInfo) {
  if (stalledFor > 0) return <Badge tone="bad">blocked for {span(stalledFor)}</Badge>;
  return isQuiet ? <Badge tone="warn">quiet</Badge> : <Badge>serving</Badge>;
}

function capsule({ name, busy, concurrency, queues }: ProcessInfo['capsules'][number]) {
  const others = queues.length - MOST_QUEUES_NAMED;
  return (
    <div title={queues.join(', ')}>
      {name}: {count(busy)} / {count(concurrency)} busy{' '}
      <span class="note">
        on {queues.slice(0, MOST_QUEUES_NAMED).join(', ')}
        {others > 0 && ` and ${others} more`}
      </span>
    </div>
  );
}

function actions({ identity, isEmbedded, isQuiet }: ProcessInfo) {
  if (isEmbedded) return <span class="note">embedded</span>;
  return [
    !isQuiet && <ActionLink href={link('process', { action: 'quiet', identity })}>Quiet</ActionLink>,
    <ActionLink href={link('process', { action: 'stop', identity })} kind="danger">
      Stop
    </ActionLink>,
  ];
}
