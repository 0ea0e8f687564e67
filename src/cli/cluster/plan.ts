import { fork } from 'node:child_process';
import { type PackedError, unpackError } from '../../server/threads/portable.js';
import { YardmasterError } from '../../support/errors.js';
import { UsageError } from '../exit.js';
import type { ClusterFlags } from './flags.js';
import type { Plan } from './groups.js';
import { describeExit, type Envelope, LONGEST_START } from './messages.js';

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
export function plan(request: PlanRequest): Promise<Plan> {
  const planner = fork(new URL('planner.js', import.meta.url), {
    // What the app prints as it loads must not mix with the command's own output.
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    serialization: 'advanced',
    detached: true,
    timeout: LONGEST_START,
    killSignal: 'SIGKILL',
  });
  planner.send(request);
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
