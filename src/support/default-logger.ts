import { isatty } from 'node:tty';
import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';
import { configure } from 'safe-stable-stringify';
import type { Fields, Level, Logger } from './log.js';
import { maskLine } from './log-fields.js';
import { Output } from './output.js';
import { paint, printable } from './terminal.js';
import { type ErrorSummary, errorLines, summarize } from './thrown.js';

const COLOURS = { debug: 'gray', info: 'cyan', warn: 'yellow', error: 'red' } as const;
const stringify = configure({ deterministic: false });

const JSON_LOGS = 'yardmaster:json-logs';
/** In bytes: the most that a socket, and a pipe, take in one piece, so that no other writer can split the line. */
const LONGEST_LINE = 32 * 1024;
const LONGEST_SHARED_LINE = 4096;

export const standardError = new Output(2, droppedNotice);
export const standardOutput = new Output(1, droppedNotice, standardError);
let destination = standardOutput;

/** For `--json`: even on a terminal, in this thread and those that it starts. */
export function insistOnJsonLogs(): void {
  setEnvironmentData(JSON_LOGS, true);
}

/** For a command whose standard output is its result. */
export function logToStandardError(): void {
  destination = standardError;
}

/** Writes to standard output: readable lines on a terminal, JSON anywhere else. */
export function defaultLogger(verbose: boolean): Logger {
  const at = (level: Level) => (fields: Fields, message: string) =>
    destination.write(fitLine(level, fields, message));
  const isLevelEnabled = (level: Level) => verbose || level !== 'debug';
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error'), isLevelEnabled };
}

function droppedNotice(dropped: number): string {
  const message = `Dropped ${dropped} log lines, as the output was not read in time`;
  return formatLine('warn', { dropped }, message);
}

function fitLine(level: Level, fields: Fields, message: string): string {
  // A process with a channel to its parent, such as a cluster's child, shares its output with its siblings.
  const longest = process.send && destination.descriptor.isPipe ? LONGEST_SHARED_LINE : LONGEST_LINE;
  let line = formatLine(level, fields, message);
  for (let characters = longest; characters > 0 && Buffer.byteLength(line) > longest; characters >>= 1)
    line = formatLine(level, ...maskLine(fields, message, { longestText: characters >> 2, characters }));
  return line;
}

function formatLine(level: Level, fields: Fields, message: string): string {
  if (isatty(destination.fd) && !getEnvironmentData(JSON_LOGS))
    return `${readable(level, fields, message)}\n`;
  const heading = { level, time: new Date().toISOString(), pid: process.pid, msg: message };
  // The heading is spread twice so that it comes first and no field can replace it.
  return `${stringify({ ...heading, ...fields, ...heading })}\n`;
}

function readable(level: Level, fields: Fields, message: string): string {
  const time = paint('gray', new Date().toTimeString().slice(0, 8));
  const errors: string[] = [];
  const pairs: string[] = [];
  for (const [name, value] of Object.entries(fields)) {
    if (isSummary(value)) errors.push(...errorLines(summarize(value)));
    else if (value !== undefined)
      pairs.push(`${name}=${typeof value === 'string' ? value : stringify(value)}`);
  }
  const heading = `${time} ${paint(COLOURS[level], level.toUpperCase().padEnd(5))} ${printable(message)}`;
  const details = errors.map((line) => `\n    ${printable(line)}`).join('');
  return `${heading} ${paint('gray', printable(pairs.join(' ')))}${details}`;
}

function isSummary(value: unknown): value is ErrorSummary {
  const { stack, message } = (value ?? {}) as Partial<ErrorSummary>;
  return typeof stack === 'string' && typeof message === 'string';
}
