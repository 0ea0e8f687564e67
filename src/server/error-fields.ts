import { encodeBacktrace, withoutMarkup } from '../job/backtrace.js';
import type { Edits, StoredJob } from '../job/payload.js';
import { encodeDetails, storable } from '../job/stored-error.js';
import { summarize } from '../support/thrown.js';

/** `backtrace` says how much of the stack to keep, as the job's field of that name does. */
export function errorFields(stored: StoredJob, error: Error, now: number, backtrace?: unknown): Edits {
  const summary = summarize(error);
  const kept = storable(summary);
  kept.name = withoutMarkup(kept.name);
  return {
    error_class: kept.name,
    error_message: kept.message,
    error_details: encodeDetails(kept),
    error_backtrace: encodeBacktrace(summary.stack, backtrace),
    ...(stored.time('failed_at') === undefined && { failed_at: new Date(now) }),
  };
}
