import { deflateSync } from 'node:zlib';

/** A stack is small, and zlib's default tables take longer to set up than it takes to compress. */
const SMALL_INPUT = { windowBits: 11, memLevel: 2, chunkSize: 1024 };

/** Sidekiq's `error_backtrace`, if the job's `backtrace` field asks for one: `true`, or a number of lines. */
export function encodeBacktrace(stack: string | undefined, wanted: unknown): string | undefined {
  if (!stack || (wanted !== true && typeof wanted !== 'number')) return undefined;
  const lines = (stack.match(/(?<=^ +at ).*/gm) ?? [])
    .slice(0, wanted === true ? undefined : wanted)
    // Sidekiq's Web UI prints these lines as HTML.
    .map((line) => line.slice(0, 1000).replaceAll('<', '(').replaceAll('>', ')').toWellFormed());
  return deflateSync(JSON.stringify(lines), SMALL_INPUT).toString('base64');
}
