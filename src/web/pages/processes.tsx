import type { ProcessInfo } from '../../index.js';
import { formatBytes } from '../../support/bytes.js';
import { listed } from '../../support/listed.js';
import type { Page } from '../page.js';
import { link } from '../params.js';
import { count, span, UNKNOWN } from '../parts/format.js';
import { Arguments } from '../parts/job-table.js';
import { type Column, figure, minorFigure, Table } from '../parts/table.js';
import { ActionLink, Badge, Region, Time } from '../parts/text.js';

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
        <Table
          rows={processes}
          columns={PROCESSES}
          empty={
            <>
              No server is running. Start one with <code>yardmaster run -r app.ts</code>.
            </>
          }
        />
      </Region>
      <Region id="running" title="Longest-running jobs" note="As of each process's last heartbeat">
        <Table rows={running} columns={JOBS} empty="No job is running." />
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
  figure('Memory', ({ memory }) => (memory ? formatBytes(memory) : UNKNOWN)),
  figure('Loop lag', ({ lag }) => span(lag)),
  figure('Heartbeat', ({ heartbeatAge }) => `${span(heartbeatAge)} ago`),
  minorFigure('Started', ({ startedAt }) => <Time at={startedAt} />),
  { label: '', kind: 'actions', cell: actions },
];

const JOBS: Column<Running>[] = [
  {
    label: 'Worker',
    cell: ({ jid, worker }) => (
      <a href={link('jobs', { state: 'running', job: jid, in: 'running' })}>{worker}</a>
    ),
  },
  { label: 'Arguments', kind: 'text', cell: ({ args }) => <Arguments args={args} /> },
  { label: 'Process', isMinor: true, cell: ({ process }) => <code>{process}</code> },
  figure('Running for', ({ runningFor }) => span(runningFor)),
  { label: '', cell: ({ isOverrunning }) => isOverrunning && <Badge tone="bad">aborted, runs on</Badge> },
];

function nameOf({ hostname, pid }: ProcessInfo): string {
  return `${hostname}:${pid}`;
}

function state({ stalledFor, isQuiet, overrunning }: ProcessInfo) {
  if (stalledFor > 0) return <Badge tone="bad">blocked for {span(stalledFor)}</Badge>;
  if (overrunning > 0 && !isQuiet) return <Badge tone="warn">{count(overrunning)} aborted, running on</Badge>;
  return isQuiet ? <Badge tone="warn">quiet</Badge> : <Badge>serving</Badge>;
}

function capsule({ name, busy, concurrency, queues }: ProcessInfo['capsules'][number]) {
  return (
    <div title={queues.join(', ')}>
      {name}: {count(busy)} / {count(concurrency)} busy{' '}
      <span class="note">on {listed(queues, MOST_QUEUES_NAMED)}</span>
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
