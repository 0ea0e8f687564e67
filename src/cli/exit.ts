import { standardError } from '../support/default-logger.js';
import { isOurError, YardmasterError } from '../support/errors.js';
import { maskError } from '../support/log-fields.js';
import { within } from '../support/sleeper.js';
import { errorLines, toError } from '../support/thrown.js';

export const FAILURE = 1;
export const USAGE_ERROR = 2;

const LONGEST_FLUSH = 1000;

/** The command line itself is wrong. */
export class UsageError extends YardmasterError {
  constructor(message: string) {
    super('INVALID_OPTION', message);
  }
}

/** For reading what was typed on the command line: whatever `read` refuses is wrong usage. */
export function asUsage<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new UsageError(toError(error).message);
  }
}

/** A reader that has left, such as `head` or a closed terminal, is no reason to stop. */
export function ignoreClosedOutput(): void {
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
}

/** Ends the process, whatever the user's code has left open, once its output has been written. */
export async function exit(code: number): Promise<never> {
  const flushes = [process.stdout, process.stderr].map(
    (stream) => new Promise((done) => stream.write('', done)),
  );
  await within(LONGEST_FLUSH, Promise.all(flushes));
  process.exit(code);
}

/** Our errors say what to do, so only an error in someone's code gets its stack. */
export function reportFailure(error: unknown): Promise<never> {
  const masked = maskError(error);
  standardError.write(`yardmaster: ${isOurError(error) ? masked.message : errorLines(masked).join('\n')}\n`);
  return exit(error instanceof UsageError ? USAGE_ERROR : FAILURE);
}
