// Jobs, in words and tables.

import type { Backlog } from '../../admin/jobs/backlog.js';
import type { ArgumentValues } from '../../admin/jobs/census.js';
import type { Failures } from '../../admin/jobs/failures.js';
import type { JobDetail } from '../../admin/jobs/job.js';
import type { JobPage } from '../../admin/jobs/list.js';
import type { Coverage } from '../../admin/search/sample.js';
import { counted, errorLine, number, percentage, relative } from '../../admin/words.js';
import { detailLines } from '../../support/thrown.js';
import { type Cell, short, table } from '../table.js';

const NOT_A_JOB = '(not a job)';

export function showPage({ jobs, cursor, scanned, total }: JobPage): string[] {
  const rows = jobs.map((job) => [
    job.jid,
    job.state,
    short(job.worker ?? NOT_A_JOB),
    short(job.queue ?? ''),
    fromNow(job.dueAt ?? job.diedAt ?? job.enqueuedAt),
    short(job.invalid ?? JSON.stringify(job.args)),
    short(errorLine(job)),
  ]);
  const error = jobs.some(({ error }) => error) ? 'ERROR' : '';
  const heads = ['JID', 'STATE', 'WORKER', 'QUEUE', 'WHEN', 'ARGUMENTS', error];
  const lines =
    rows.length > 0 ? table([heads, ...rows]) : [`No job matches, of ${counted(scanned, 'job')} read.`];
  const more = `Read ${number(scanned)} of ${counted(total, 'job')}. For more, add: --cursor ${cursor}`;
  return cursor ? [...lines, '', more] : lines;
}

export function showJob(job: JobDetail): string[] {
  const times = {
    Created: job.createdAt,
    Enqueued: job.enqueuedAt,
    Failed: job.failedAt,
    Due: job.dueAt,
    Died: job.diedAt,
  };
  const rows: [string, string | null][] = [
    ['Job', job.jid],
    ['Worker', job.worker],
    ['Queue', job.queue],
    ['State', job.state],
    ['Batch', job.batch],
    ...job.why.map(({ text }, n): [string, string] => [n === 0 ? 'Why' : '', text]),
    job.invalid === null ? ['Arguments', JSON.stringify(job.args)] : ['Text', job.invalid],
    ['Context', members(job.context)],
    ...Object.entries(times).map(([name, at]): [string, string] => [
      name,
      at === null ? '' : `${new Date(at).toISOString()} (${fromNow(at)})`,
    ]),
    ['Failures', job.failures > 0 ? String(job.failures) : ''],
    ['Error', errorLine(job)],
    ...job.stack.map((line): [string, string] => ['', `  at ${line}`]),
    ...detailLines(job.error ?? {}).map((line): [string, string] => ['', line]),
    ['Fields', members(job.fields)],
    ['Size', job.isCut ? `${counted(job.bytes, 'byte')}, not all shown` : ''],
  ];
  return table(rows.filter((row): row is [string, string] => Boolean(row[1])));
}

export function showBacklog(backlog: Backlog): string[] {
  const { total, largest, workers, argument, invalid } = backlog;
  if (total === 0) return [nothingFound(backlog)];
  const pairs = Object.entries(largest?.args ?? {}).map(([path, value]) => `, ${path}=${short(value)}`);
  const verdict = largest ? ` ${percentage(largest.share)} of it is ${largest.worker}${pairs.join('')}.` : '';
  const rows: Cell[][] = argument
    ? [[argument.path, 'JOBS'], ...argument.values.map(({ value, count }) => [short(value), count])]
    : [
        ['WORKER', 'JOBS', 'COMMONEST'],
        ...workers.map(({ worker, count, arguments: [best] }) => [
          short(worker),
          count,
          commonest(best, count),
        ]),
        ...(invalid > 0 ? [[NOT_A_JOB, invalid]] : []),
      ];
  return [`${size(total, backlog)}.${verdict}`, '', ...table(rows)];
}

export function showFailures(failures: Failures): string[] {
  if (failures.total === 0) return [nothingFound(failures)];
  const rows = failures.groups.map(
    ({ id, worker, errorClass, message, retrying, dead, firstSeenAt, lastSeenAt }) => [
      id,
      short(worker ?? NOT_A_JOB),
      retrying,
      dead,
      fromNow(firstSeenAt),
      fromNow(lastSeenAt),
      [errorClass, message].filter(Boolean).join(': '),
    ],
  );
  const heads = ['FAILURE', 'WORKER', 'RETRYING', 'DEAD', 'FIRST', 'LAST', 'ERROR'];
  return [`${size(failures.total, failures)}.`, '', ...table([heads, ...rows])];
}

function size(total: number, { sampled, examined }: Coverage): string {
  return sampled
    ? `About ${counted(total, 'job')}, from a sample of ${number(examined)}`
    : counted(total, 'job');
}

function nothingFound({ sampled, examined }: Coverage): string {
  return `No job matches, of ${counted(examined, 'job')} ${sampled ? 'sampled' : 'read'}.`;
}

function commonest(found: ArgumentValues | undefined, jobs: number): string {
  const top = found?.values[0];
  return top && top.count > 1 ? `${found.path}=${short(top.value)} (${percentage(top.count / jobs)})` : '';
}

function members(record: object): string {
  return Object.keys(record).length > 0 ? JSON.stringify(record) : '';
}

function fromNow(at: number | null): string {
  return at === null ? '' : relative(at, Date.now());
}
