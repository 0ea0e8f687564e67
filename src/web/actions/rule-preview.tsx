// What a rule would touch, before it is made.
import type { Child } from 'hono/jsx';
import type { JobSummary, RuleOptions } from '../../index.js';
import type { Visit } from '../page.js';
import { count, estimate, jobs } from '../parts/format.js';
import { JobTable } from '../parts/job-table.js';
import { Badge } from '../parts/text.js';

export type Scope = Pick<RuleOptions, 'selector' | 'queue'> & { args?: Record<string, string> };

interface Preview {
  /** Such as "~100,000 jobs". */
  readonly amount: string;
  readonly body: Child;
}

const STATES = ['queued', 'waiting', 'scheduled', 'retrying'] as const;

/** An exact count reads every job, which takes seconds in a flood. So it is for a drop, or a sample with no match. */
export async function preview(visit: Visit, scope: Scope, isExact: boolean): Promise<Preview> {
  const { admin, params, signal } = visit;
  const filter = { ...scope, state: STATES };
  const samples = admin.jobs({ ...filter, limit: 3, budget: '30ms', signal });
  if (isExact) {
    const [page, census] = await Promise.all([samples, admin.drop({ ...scope, dryRun: true, force: true })]);
    const byState = STATES.map((state) => `${count(census.jobs[state])} ${state}`).join(', ');
    return describe(jobs(census.total), byState, page.jobs, census.warnings);
  }
  const [page, { total, sampled, examined, workers }] = await Promise.all([samples, admin.backlog(filter)]);
  if (sampled && total === 0) return preview(visit, scope, true);
  const detail = [
    workers.length > 1 && `Of ${count(workers.length)} workers. `,
    sampled && [
      `Estimated from ${count(examined)} jobs. `,
      <a href={params.link('rule', { exact: true })}>Count exactly</a>,
    ],
  ];
  return describe(sampled ? `${estimate(total, sampled)} jobs` : jobs(total), detail, page.jobs, []);
}

function describe(
  amount: string,
  detail: Child,
  samples: readonly JobSummary[],
  warnings: readonly string[],
): Preview {
  const body = (
    <>
      <p>
        <strong>It covers {amount} now,</strong> and all that match while it lasts.{' '}
        <span class="note">{detail}</span>
      </p>
      {warnings.map((warning) => (
        <p>
          <Badge tone="warn">warning</Badge> {warning}
        </p>
      ))}
      <JobTable jobs={samples} />
    </>
  );
  return { amount, body };
}
