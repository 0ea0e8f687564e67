// How a failure is kept in Redis: in the job's fields, and in its status.
import { hash } from 'node:crypto';
import { isRecord } from '../support/options.js';
import { type ErrorSummary, mapTexts, summarize } from '../support/thrown.js';
import type { StoredJob } from './payload.js';

const LONGEST_MESSAGE = 10_000;
const LONGEST_DETAIL = 1000;

/** The error with its texts cut, and no stacks. */
export function storable(error: ErrorSummary): ErrorSummary {
  const kept = mapTexts(withoutStacks(error), (text) => text.slice(0, LONGEST_DETAIL).toWellFormed());
  return { ...kept, message: error.message.slice(0, LONGEST_MESSAGE).toWellFormed() };
}

function withoutStacks({ stack: _, cause, errors, ...rest }: ErrorSummary): ErrorSummary {
  return { ...rest, cause: cause && withoutStacks(cause), errors: errors?.map(withoutStacks) };
}

/** A job's `error_details`, if the error has any. */
export function encodeDetails({ name, message, ...details }: ErrorSummary): object | undefined {
  return Object.keys(details).length > 0 ? { ...details, of: digest(name, message) } : undefined;
}

/** The job's latest error. Any client may have written it. */
export function storedError(job: StoredJob): ErrorSummary | undefined {
  const [name, message] = [job.text('error_class') ?? '', job.text('error_message') ?? ''];
  if (!name && !message) return undefined;
  const details = job.fields.error_details;
  const isCurrent = isRecord(details) && details.of === digest(name, message);
  return isCurrent ? summarize({ ...details, name, message }) : { name, message };
}

/** A server that knows only Sidekiq's fields replaces those, and leaves the details of the failure before. */
function digest(name: string, message: string): string {
  return hash('sha1', `${name}: ${message}`).slice(0, 8);
}
