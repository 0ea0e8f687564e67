import { encodeBacktrace, withoutMarkup } from '../job/backtrace.js';
import type { Edits, StoredJob } from '../job/payload.js';
import { encodeDetails, storable } from '../job/stored-error.js';
import { type ErrorSummary, mapTexts, summarize } from '../support/thrown.js';

const LONGEST_BRIEF = 100;

/**
 * `backtrace` says how much of the stack to keep, as the job's field of that name does. A brief record has only
 * the error's class and code, and the start of its message.
 */
export function errorFields(
  stored: StoredJob,
  error: Error,
  now: number,
  backtrace?: unknown,
  isBrief = false,
): Edits {
  const summary = summarize(error);
  const kept = isBrief ? brief(summary) : storable(summary);
  const name = withoutMarkup(kept.name);
  return {
    error_class: name,
    error_message: kept.message,
    error_details: encodeDetails({ ...kept, name }),
    error_backtrace: isBrief ? undefined : encodeBacktrace(summary.stack, backtrace),
    ...(stored.time('failed_at') === undefined && { failed_at: new Date(now) }),
  };
}

function brief({ name, message, code }: ErrorSummary): ErrorSummary {
  return mapTexts({ name, message, code }, (text) => text.slice(0, LONGEST_BRIEF).toWellFormed());
}
