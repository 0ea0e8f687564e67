import type { BulkResult, PacedBulkOptions } from '../../admin/actions/all.js';
import { enqueues, type JobAction } from '../../admin/actions/orders.js';
import type { Admin } from '../../admin/admin.js';
import { counted, DONE, number } from '../../admin/words.js';
import { YardmasterError } from '../../support/errors.js';
import { UsageError } from '../exit.js';
import { operate } from '../operator.js';
import { interruption, isConfirmed } from '../prompts.js';
import { filterOf, type JobFlags, progressLines } from './flags.js';

interface ActionFlags extends JobFlags, Pick<PacedBulkOptions, 'all' | 'dryRun' | 'rate'> {
  yes?: boolean;
}

export function act(action: JobAction, jid: string | undefined, flags: ActionFlags): Promise<never> {
  const { all, dryRun, rate } = flags;
  const options = { ...filterOf(flags), all, dryRun, rate };
  if (jid === undefined) return actOnAll(action, options, flags);

  const { state, queue, ...others } = options;
  if (Object.values(others).some((value) => value !== undefined))
    throw new UsageError(
      'A jid goes only with --state and --queue, which say where to look. Leave out the jid, or the rest.',
    );
  return operate(flags, {
    ask: (admin) => admin[action](jid, { state, queue }),
    show: (job) => [
      `${DONE[action]} ${job.jid}${job.worker ? ` of ${job.worker}` : ''}, which was ${job.state}.`,
    ],
  });
}

function actOnAll(action: JobAction, options: PacedBulkOptions, flags: ActionFlags): Promise<never> {
  const mustAsk = !enqueues(action) && !flags.yes && !flags.dryRun;
  return operate(flags, {
    async ask(admin) {
      if (mustAsk) await confirm(admin, action, options);
      const onProgress = progressLines(options.dryRun ? 'Found' : DONE[action]);
      return admin[`${action}All`]({ ...options, signal: interruption(), onProgress });
    },
    show: (result) => [outcome(result)],
    warnings: ({ skipped: { running, invalid } }) => [
      ...(running > 0
        ? [`Left ${counted(running, 'running job')}. Stop one with: yardmaster jobs cancel JID`]
        : []),
      ...(invalid > 0
        ? [`Left ${counted(invalid, 'invalid item')}. See them with: yardmaster jobs --invalid`]
        : []),
    ],
    failure: ({ complete }) => (complete ? undefined : 'Interrupted. Run it again to finish.'),
  });
}

async function confirm(admin: Admin, action: JobAction, options: PacedBulkOptions): Promise<void> {
  const preview = await admin[`${action}All`]({
    ...options,
    dryRun: true,
    onProgress: progressLines('Found'),
  });
  if (!process.stdin.isTTY)
    throw new UsageError(`${outcome(preview)} There is no terminal to ask on, so add --yes to go ahead.`);
  if (!(await isConfirmed(`${outcome(preview)} Go ahead?`)))
    throw new YardmasterError('ACTION_REFUSED', 'Nothing was changed.');
}

function outcome({ action, dryRun, count, byState }: BulkResult): string {
  const parts = Object.entries(byState).map(([state, each]) => `${number(each)} ${state}`);
  const verb = dryRun ? `Would ${action === 'runNow' ? 'enqueue' : action}` : DONE[action];
  return `${verb} ${counted(count, 'job')}${count > 0 ? `: ${parts.join(', ')}` : ''}.`;
}

export function cancel(jid: string, flags: JobFlags): Promise<never> {
  return operate(flags, {
    ask: (admin) => admin.cancel(jid, { verify: true }).then(() => ({ jid })),
    show: () => [
      `Cancelled ${jid}. If it is running it is aborted, and otherwise dropped when a server reaches it.`,
    ],
  });
}

export function push(worker: string, json: string, flags: JobFlags & { in?: string }): Promise<never> {
  const job = { worker, args: parseList(json), queue: flags.queue, delay: flags.in };
  return operate(flags, {
    ask: (admin) => admin.push(job),
    show: ({ jid, duplicate }) => [
      duplicate ? `Added nothing, as it is a duplicate of ${jid}.` : `Pushed ${jid}.`,
    ],
  });
}

function parseList(json: string): unknown[] {
  try {
    const args: unknown = JSON.parse(json);
    if (Array.isArray(args)) return args;
  } catch {
    // The parser's message would quote the arguments.
  }
  throw new UsageError(`The arguments must be one JSON list, such as '[42, "acme"]'.`);
}
