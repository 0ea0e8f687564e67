import { types } from 'node:util';
import { flatten } from './flatten.js';

/** Past this many errors in one tree, causes and members are left out. */
const MOST_ERRORS = 20;
const MOST_MEMBERS = 10;
/** A stack repeats the message, and a longer one would push its frames out of a log line. */
const LONGEST_IN_STACK = 500;

/** What a failure keeps besides its name and message. */
export interface ErrorDetails {
  /** Such as `ECONNREFUSED`. */
  code?: string | number;
  /** The error behind this one, which may have a cause of its own. */
  cause?: ErrorSummary;
  /** The members of an `AggregateError`. Of more than ten, the tenth says how many are left out. */
  errors?: ErrorSummary[];
}

/** The parts of an error that are safe to log. Its other properties often hold requests, with their secrets. */
export interface ErrorSummary extends ErrorDetails {
  /** Such as `TypeError`. */
  name: string;
  /** It may have been cut. */
  message: string;
  /** Only in a log. */
  stack?: string;
}

/** An error, or an object that stands for one, such as a summary. */
type ErrorLike = Partial<Record<keyof ErrorSummary, unknown>>;

export function isError(value: unknown): value is Error {
  return value instanceof Error || types.isNativeError(value);
}

/** JavaScript can throw anything; handlers always get an Error. */
export function toError(thrown: unknown): Error {
  if (isError(thrown)) return thrown;
  const error = new Error(typeof thrown === 'string' ? thrown : flatten(thrown));
  error.name = 'NonError';
  error.stack = `${error.name}: ${error.message}`;
  for (const name of ['code', 'cause']) {
    const value = Object.getOwnPropertyDescriptor(Object(thrown), name)?.value;
    if (value !== undefined) Object.assign(error, { [name]: value });
  }
  return error;
}

export function summarize(thrown: unknown, seen = new Set<unknown>()): ErrorSummary {
  try {
    const isLikeError = typeof (thrown as ErrorLike | undefined)?.message === 'string';
    const error: ErrorLike = isLikeError ? (thrown as ErrorLike) : toError(thrown);
    const { name = 'Error', code, stack } = error;
    const message = typeof error.message === 'string' ? error.message : flatten(error.message);
    const goesDeeper = !seen.has(thrown) && seen.add(thrown).size <= MOST_ERRORS;
    return {
      // A subclass that sets no name is better known by its class.
      name: String(name === 'Error' && isError(error) ? error.constructor.name || name : name),
      message,
      ...((typeof code === 'string' || Number.isFinite(code)) && { code: code as string | number }),
      ...(typeof stack === 'string' && {
        stack: message.length > LONGEST_IN_STACK ? stack.replace(message, '…') : stack,
      }),
      ...(goesDeeper && error.cause != null && { cause: summarize(error.cause, seen) }),
      ...(goesDeeper && isAggregate(error) && { errors: summarizeMembers(error.errors, seen) }),
    };
  } catch {
    return { name: 'Error', message: 'The error could not be read, as one of its properties throws.' };
  }
}

/** The `errors` of other classes, such as a validator's, hold the values that were refused. */
function isAggregate(error: ErrorLike): error is { errors: unknown[] } {
  const mayHaveMembers =
    error instanceof AggregateError || error.name === 'AggregateError' || !isError(error);
  return mayHaveMembers && Array.isArray((error as ErrorLike).errors);
}

function summarizeMembers(members: unknown[], seen: Set<unknown>): ErrorSummary[] {
  const kept = members.length > MOST_MEMBERS ? members.slice(0, MOST_MEMBERS - 1) : members;
  const summaries = Array.from(kept, (member) => summarize(member, seen));
  if (kept !== members) summaries.push({ name: '…', message: `${members.length - kept.length} more` });
  return summaries;
}

/** A copy in which `change` has had each text of the error, its causes and its members. */
export function mapTexts(
  { name, message, code, stack, cause, errors }: ErrorSummary,
  change: (text: string) => string,
): ErrorSummary {
  return {
    name: change(name),
    message: change(message),
    ...(code !== undefined && { code: typeof code === 'string' ? change(code) : code }),
    ...(stack !== undefined && { stack: change(stack) }),
    ...(cause && { cause: mapTexts(cause, change) }),
    ...(errors && { errors: errors.map((member) => mapTexts(member, change)) }),
  };
}

/** The error for people to read, with all that is behind it. */
export function errorLines(error: ErrorSummary): string[] {
  const { name, message, stack } = error;
  const text = stack?.includes(message) ? stack : [`${name}: ${message}`, stack].filter(Boolean).join('\n');
  return [...text.split('\n'), ...detailLines(error)];
}

export function detailLines({ code, cause, errors = [] }: ErrorDetails): string[] {
  const under = (label: string, error: ErrorSummary) =>
    errorLines(error).map((line, n) => (n === 0 ? `${label}: ${line}` : `  ${line}`));
  return [
    ...(code === undefined ? [] : [`Code: ${code}`]),
    ...errors.flatMap((member) => under('Includes', member)),
    ...(cause ? under('Caused by', cause) : []),
  ];
}
