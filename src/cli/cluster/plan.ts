import { fork } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type PackedError, unpackError } from '../../server/threads/portable.js';
import { YardmasterError } from '../../support/errors.js';
import { UsageError } from '../exit.js';
import { type Release, realPath } from '../release.js';
import type { ClusterFlags } from './flags.js';
import type { Plan } from './groups.js';
import { describeExit, type Envelope, LONGEST_START } from './messages.js';
import type { Workplace } from './workplace.js';

export interface PlanRequest {
  /** The groups as they were typed. */
  readonly written: readonly string[];
  readonly flags: ClusterFlags;
}

export type PlanReply = { plan: Plan } | { error: PackedError; isUsageError: boolean };

/**
 * Works out each group's queues in a process of its own. The cluster's never loads the app, so that nothing
 * in the app can end it, and each plan sees the code that is on disk now.
 */
export function plan({ written, flags }: PlanRequest, { release, cwd, env }: Workplace): Promise<Plan> {
  const planner = fork(plannerFile(release), {
    cwd,
    env,
    execPath: release(process.execPath),
    execArgv: process.execArgv.map(release),
    // What the app prints as it loads must not mix with the command's own output.
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    serialization: 'advanced',
    detached: true,
    timeout: LONGEST_START,
    killSignal: 'SIGKILL',
  });
  const [require, config] = [flags.require, flags.config].map((path) => path && release(path));
  // With a callback, a planner that could not start is reported once, below.
  planner.send({ written, flags: { ...flags, require, config } } satisfies PlanRequest, () => {});
  return new Promise<Plan>((resolve, reject) => {
    planner.on('error', reject);
    planner.on('close', (code, signal) => {
      const message = `The app ${describeExit(code, signal)} while it was loading. Try it with yardmaster run.`;
      reject(new YardmasterError('INVALID_APP', message));
    });
    planner.on('message', (message: Envelope<PlanReply>) => {
      const reply = message?.yardmaster;
      if (!reply) return;
      if ('plan' in reply) return resolve(reply.plan);
      const error = unpackError(reply.error);
      reject(reply.isUsageError ? new UsageError(error.message) : error);
    });
  }).finally(() => planner.kill('SIGKILL'));
}

/** That of the package which the children will run. A script of the user's own that wraps the command has none. */
function plannerFile(release: Release): string | URL {
  const file = join(realPath(release(process.argv[1] as string)), '../cluster/planner.js');
  return existsSync(file) ? file : new URL('planner.js', import.meta.url);
}
