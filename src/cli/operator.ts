// What the operators' commands share: they open an app, ask its admin, and print the answer.
import { Console } from 'node:console';
import type { Admin } from '../admin/admin.js';
import { Yardmaster } from '../app.js';
import { readFlags } from '../config/flags.js';
import { logToStandardError } from '../support/default-logger.js';
import type { YardmasterError } from '../support/errors.js';
import { printable } from '../support/terminal.js';
import { exit, FAILURE, UsageError } from './exit.js';
import type { AppFlags } from './flags.js';
import { applyFlags } from './settings.js';

interface Operation<Result> {
  /** Makes the app, if it is not the one that `-r` names or an empty one. */
  open?(): Promise<Yardmaster>;
  /** `--json` prints the result as it is. */
  ask(admin: Admin): Promise<Result>;
  /** The lines for people. Each is made printable, so users' text can go in as it is. */
  show(result: Result): readonly string[];
  /** For standard error, after the result. JSON has them inside it. */
  warnings?(result: Result): readonly string[];
  /** A reason to exit with 1, after the result has been printed. */
  failure?(result: Result): string | undefined;
}

/** Carries out a command, and ends the process. */
export async function operate<Result>(flags: AppFlags, operation: Operation<Result>): Promise<never> {
  const { open = openApp, ask, show, warnings, failure } = operation;
  // Here --queue and --concurrency are about jobs and rules, so they must not reach the app's settings.
  const { require, config, environment, redis, prefix, json } = flags;
  applyFlags({ require, config, environment, redis, prefix, json });
  // Standard output is for the result alone: logs, and whatever the app prints as it loads, go beside it.
  globalThis.console = new Console(process.stderr);
  logToStandardError();
  const app = await open();
  const result = await ask(app.admin)
    .catch(blameFlags)
    .finally(() => app.close());

  await print(json ? [JSON.stringify(result, undefined, 2)] : show(result).map(printable));
  if (!json) for (const warning of warnings?.(result) ?? []) console.error(`Warning: ${printable(warning)}`);
  const reason = failure?.(result);
  if (reason) console.error(`yardmaster: ${printable(reason)}`);
  return exit(reason ? FAILURE : 0);
}

/** Without `-r` the app has no workers, so its admin goes by those that servers have published. */
export async function openApp(): Promise<Yardmaster> {
  const path = readFlags().require;
  return path ? (await import('../loader/load-app.js')).loadApp(path) : new Yardmaster();
}

/** The admin's options came from the command line, so a mistake in one is wrong usage. */
function blameFlags(error: YardmasterError): never {
  throw ['INVALID_OPTION', 'INVALID_SELECTOR'].includes(error.code) ? new UsageError(error.message) : error;
}

/** Waits for a slow reader, such as a pager, and lets one such as `head` stop early. */
function print(lines: readonly string[]): Promise<unknown> {
  const text = lines.map((line) => `${line}\n`).join('');
  return new Promise((done) => process.stdout.on('error', done).write(text, done));
}
