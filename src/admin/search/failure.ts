import { hash } from 'node:crypto';
import type { StoredJob } from '../../job/payload.js';
import { maskText } from '../../support/secrets.js';

const LONGEST_PART = 200;

/** What differs between two failures of one kind. A number of three digits after "HTTP" or "status" does not. */
const IDS = new RegExp(
  [
    String.raw`[\w.+-]+@[\w.-]+`,
    String.raw`\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b`,
    String.raw`(?<!\w)(?!(?<=(?:http|status|code):? )\d{3}\b)\w*\d(?:[\w.:-]*\w)?`,
  ].join('|'),
  'gi',
);

/** A kind of failure. An entry that is not a job has no worker, and a job that was killed may have no error. */
export interface Failure {
  /** The same for this kind of failure in every call and process. */
  readonly id: string;
  /** The name of the worker whose jobs failed. */
  readonly worker: string | null;
  /** Such as `TypeError`. */
  readonly errorClass: string | null;
  /** The first line, with `*` for ids, as in "user * not found". */
  readonly message: string | null;
}

export function failureOf(job: StoredJob | undefined): Failure {
  const message = job?.text('error_message');
  const kind = {
    worker: shorten(job?.workerName),
    errorClass: shorten(job?.text('error_class')),
    message: shorten(message && maskText(firstLine(message)).replace(IDS, '*')),
  };
  return { id: hash('sha1', JSON.stringify(kind)).slice(0, 12), ...kind };
}

function firstLine(message: string): string {
  return message
    .slice(0, 2 * LONGEST_PART)
    .trimStart()
    .split('\n', 1)[0] as string;
}

function shorten(text: string | undefined): string | null {
  return text?.slice(0, LONGEST_PART).toWellFormed() ?? null;
}
