// How a failure is kept in Redis: in the job's fields, and in its status.
import { hash } from 'node:crypto';
import { isRecord } from '../support/options.js';
import { type ErrorSummary, summarize } from '../support/thrown.js';
import type { StoredJob } from './payload.js';

const LONGEST_MESSAGE = 10_000;
const LONGEST_DETAIL = 1000;

/** The error with its texts cut, and no stacks. */
export function storable(
  { name, message, code, cause, errors }: ErrorSummary,
  longest = LONGEST_MESSAGE,
): ErrorSummary {
  const kept: ErrorSummary = { name: cut(name), message: cut(message, longest) };
  if (code !== undefined) kept.code = typeof code === 'string' ? cut(code) : code;
  if (cause) kept.cause = storable(cause, LONGEST_DETAIL);
  if (errors) kept.errors = errors.map((member) => storable(member, LONGEST_DETAIL));
  return kept;
}

function cut(text: string, longest = LONGEST_DETAIL): string {
  return text.slice(0, longest).toWellFormed();
}

/** A job's `error_details`, if the error has any. */
export function encodeDetails({ name, message, code, cause, errors }: ErrorSummary): object | undefined {
  return code !== undefined || cause || errors
    ? { code, cause, errors, of: digest(name, message) }
    : undefined;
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
