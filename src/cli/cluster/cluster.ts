import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { forShell } from '../../admin/words.js';
import ioredis from '../../store/ioredis.cjs';
import { defaultLogger } from '../../support/default-logger.js';
import { Log } from '../../support/log.js';
import { exit, UsageError } from '../exit.js';
import { serveMetrics } from '../metrics-port.js';
import { applyFlags } from '../settings.js';
import { type Command, childCommand, withoutPassword } from './child-command.js';
import type { ClusterFlags } from './flags.js';
import { clusterMonitor } from './metrics.js';
import { type PlanRequest, plan } from './plan.js';
import { Supervisor } from './supervisor.js';
import { followWorkplace } from './workplace.js';

export async function cluster(written: string[], flags: ClusterFlags): Promise<void> {
  if (flags.queue)
    throw new UsageError('A cluster takes groups of queues instead of -q, as in: cluster alpha,beta default');
  applyFlags(flags);
  await (flags.dryrun || flags.listQueues ? preview : supervise)({ written, flags });
  await exit(0);
}

async function preview(request: PlanRequest): Promise<void> {
  const { flags } = request;
  const { groups, warnings } = await plan(request, followWorkplace(flags)());
  for (const warning of warnings) console.error(`yardmaster: ${warning}`);
  if (flags.dryrun) {
    const commands = groups.map((group) => childCommand(group, withoutPassword(flags)));
    console.log(flags.json ? JSON.stringify(commands) : commands.map(forShell).join('\n'));
  } else {
    const lists = groups.map((group) => [...group.keys()].sort());
    console.log(flags.json ? JSON.stringify(lists) : lists.map((names) => names.join('\n')).join('\n\n'));
  }
}

async function supervise(request: PlanRequest): Promise<void> {
  const { flags } = request;
  const log = new Log(defaultLogger(flags.verbose ?? false));
  const currentWorkplace = followWorkplace(flags);
  // It is loaded when first needed, and by then a deploy may have pruned this process's own release.
  ioredis();
  const commands = async () => {
    const planned = currentWorkplace();
    const { groups, warnings } = await plan(request, planned);
    log.info(`Starting processes in ${planned.cwd}`);
    for (const warning of warnings) log.warn(warning);
    const appFile = resolve(planned.cwd, planned.release(flags.require ?? '.'));
    return groups.map(
      (group): Command =>
        () => {
          // Until the next reload, a child runs the same release as the one that it follows, if that is still there.
          const { release, cwd, env } = existsSync(appFile) ? planned : currentWorkplace();
          return { words: childCommand(group, flags).map(release), cwd, env };
        },
    );
  };
  const supervisor = new Supervisor(commands, flags.maxMemory ?? Number.POSITIVE_INFINITY, log);
  if (flags.metricsPort !== undefined) await serveMetrics(clusterMonitor(supervisor), flags, log);
  await supervisor.run();
}
