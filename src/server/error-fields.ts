import { encodeBacktrace, withoutMarkup } from '../job/backtrace.js';
import type { Edits, StoredJob } from '../job/payload.js';
import { summarize } from '../support/thrown.js';

const LONGEST_MESSAGE = 10_000;

/** `backtrace` says how much of the stack to keep, as the job's field of that name does. */
export function errorFields(stored: StoredJob, error: Error, now: number, backtrace?: unknown): Edits {
  const { name, message, stack } = summarize(error);
  return {
    error_class: withoutMarkup(name),
    error_message: message.slice(0, LONGEST_MESSAGE).toWellFormed(),
    error_backtrace: encodeBacktrace(stack, backtrace),
    ...(stored.time('failed_at') === undefined && { failed_at: new Date(now) }),
  };
}
