// What operators' commands read from a person: pairs in flags, and the answer to a question.
import { createInterface } from 'node:readline/promises';
import { quote } from '../support/options.js';
import { UsageError } from './exit.js';

/** Reads a flag that is repeated as PATH=VALUE. */
export function parsePairs(
  flag: string,
  example: string,
  pairs: readonly string[] = [],
): Record<string, string> {
  const values = new Map<string, string>();
  for (const pair of pairs) {
    const [, path, value = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (!path) throw new UsageError(`${flag} must be PATH=VALUE, such as ${example}, not ${quote(pair)}.`);
    if (values.has(path))
      throw new UsageError(
        `${flag} names ${quote(path)} twice, and no job has both values. Use one at a time.`,
      );
    values.set(path, value);
  }
  return Object.fromEntries(values);
}

/** Anything but yes is no, and so is the end of input. */
export async function isConfirmed(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    terminal.on('close', () => resolve(''));
    terminal.question(`${question} [y/N] `).then(resolve, () => {});
  });
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** The first INT or TERM aborts it, which lets work end tidily. A second ends the process at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => controller.abort());
  return controller.signal;
}
