import type { ProcessInfo } from '../../admin/processes/processes.js';
import { formatBytes } from '../../support/bytes.js';
import { formatDuration } from '../../support/duration.js';
import { listed } from '../../support/listed.js';
import { UsageError } from '../exit.js';
import type { AppFlags } from '../flags.js';
import { operate } from '../operator.js';
import { type Cell, short, table } from '../table.js';

const MOST_JOBS = 20;
const LONGEST_ARGUMENTS = 80;

export function processes(
  action: 'list' | 'quiet' | 'stop',
  identity: string | undefined,
  flags: AppFlags,
): Promise<never> {
  if (action === 'list') return operate(flags, { ask: (admin) => admin.processes(), show });
  if (!identity) throw new UsageError(`Name the process to ${action}. \`yardmaster processes\` lists them.`);
  const effect = action === 'quiet' ? 'will take no more jobs' : 'will stop';
  return operate(flags, {
    ask: (admin) => admin[action](identity),
    show: () => [`${identity} ${effect} after its next heartbeat.`],
  });
}

function show(all: readonly ProcessInfo[]): string[] {
  if (all.length === 0) return ['No server is running.'];
  const head = ['PROCESS', 'TAG', 'VERSION', 'STATE', 'BUSY', 'MEMORY', 'LAG', 'LAST BEAT', 'QUEUES'];
  const lines = table([head, ...all.map(processRow)]);

  const jobs = all.flatMap(({ identity, jobs }) => jobs.map((job) => ({ ...job, identity })));
  if (jobs.length === 0) return lines;
  const longest = jobs.sort((a, b) => b.runningFor - a.runningFor).slice(0, MOST_JOBS);
  const rows = longest.map(({ runningFor, isOverrunning, worker, jid, identity, args }) => {
    const cut = short(JSON.stringify(args), LONGEST_ARGUMENTS);
    const time = runningFor > 0 ? formatDuration(runningFor) : '<1s';
    return [isOverrunning ? `${time}, aborted` : time, worker, jid, identity, cut];
  });
  return [...lines, '', ...table([['RUNNING', 'WORKER', 'JID', 'PROCESS', 'ARGUMENTS'], ...rows])];
}

function processRow(each: ProcessInfo): Cell[] {
  const { identity, tag, version, busy, concurrency, memory, lag, stalledFor, heartbeatAge } = each;
  const state = stalledFor ? `blocked for ${formatDuration(stalledFor)}` : each.isQuiet ? 'quiet' : 'serving';
  const figures = [
    `${busy}/${concurrency}${each.overrunning > 0 ? ` +${each.overrunning} aborted` : ''}`,
    memory === null ? '-' : formatBytes(memory),
    lag === null ? '-' : formatDuration(lag),
  ];
  return [
    identity,
    tag ?? '-',
    version,
    state,
    ...figures,
    `${formatDuration(heartbeatAge)} ago`,
    listed(each.queues),
  ];
}
