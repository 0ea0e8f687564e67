import { isatty } from 'node:tty';
import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';
import { configure } from 'safe-stable-stringify';
import type { Fields, Level, Logger } from './log.js';
import { paint, printable } from './terminal.js';
import type { ErrorSummary } from './thrown.js';

const COLOURS = { debug: 'gray', info: 'cyan', warn: 'yellow', error: 'red' } as const;
const stringify = configure({ deterministic: false });

const JSON_LOGS = 'yardmaster:json-logs';

/** For `--json`: even on a terminal, in this thread and those that it starts. */
export function insistOnJsonLogs(): void {
  setEnvironmentData(JSON_LOGS, true);
}

/** Writes to standard output: readable lines on a terminal, JSON anywhere else. */
export function defaultLogger(verbose: boolean): Logger {
  const at = (level: Level) => (fields: Fields, message: string) =>
    console.log(formatLine(level, fields, message));
  return { debug: verbose ? at('debug') : () => {}, info: at('info'), warn: at('warn'), error: at('error') };
}

export function formatLine(level: Level, fields: Fields, message: string): string {
  if (isatty(1) && !getEnvironmentData(JSON_LOGS)) return readable(level, fields, message);
  const heading = { level, time: new Date().toISOString(), pid: process.pid, msg: message };
  // The heading is spread twice so that it comes first and no field can replace it.
  return stringify({ ...heading, ...fields, ...heading });
}

function readable(level: Level, fields: Fields, message: string): string {
  const time = paint('gray', new Date().toTimeString().slice(0, 8));
  const errors: string[] = [];
  const pairs: string[] = [];
  for (const [name, value] of Object.entries(fields)) {
    if (isSummary(value)) errors.push(...trace(value));
    else if (value !== undefined)
      pairs.push(`${name}=${typeof value === 'string' ? value : stringify(value)}`);
  }
  const heading = `${time} ${paint(COLOURS[level], level.toUpperCase().padEnd(5))} ${printable(message)}`;
  const details = errors.map((line) => `\n    ${printable(line)}`).join('');
  return `${heading} ${paint('gray', printable(pairs.join(' ')))}${details}`;
}

function isSummary(value: unknown): value is ErrorSummary {
  return typeof (value as ErrorSummary | undefined)?.stack === 'string';
}

function trace({ name, message, stack, cause }: ErrorSummary): string[] {
  return [...(stack ?? `${name}: ${message}`).split('\n'), ...(cause ? ['Caused by:', ...trace(cause)] : [])];
}
