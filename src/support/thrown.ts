import { inspect, types } from 'node:util';

const DEEPEST_CAUSE = 4;

/** The parts of an error that are safe to log. Its other properties often hold requests, with their secrets. */
export interface ErrorSummary {
  name: string;
  message: string;
  code?: string;
  stack?: string;
  cause?: ErrorSummary;
}

export function isError(value: unknown): value is Error {
  return value instanceof Error || types.isNativeError(value);
}

/** JavaScript can throw anything; handlers always get an Error. */
export function toError(thrown: unknown): Error {
  if (isError(thrown)) return thrown;
  const error = new Error(typeof thrown === 'string' ? thrown : inspect(thrown, { customInspect: false }));
  error.name = 'NonError';
  error.stack = `${error.name}: ${error.message}`;
  return error;
}

export function summarize(error: Error, depth = 0): ErrorSummary {
  try {
    const { message, stack, cause, code } = error as Error & { code?: unknown };
    return {
      // A subclass that sets no name is better known by its class.
      name: String(error.name === 'Error' ? error.constructor.name || error.name : error.name),
      message: String(message),
      ...(typeof code === 'string' && { code }),
      ...(typeof stack === 'string' && { stack }),
      ...(isError(cause) && depth < DEEPEST_CAUSE && { cause: summarize(cause, depth + 1) }),
    };
  } catch {
    return { name: 'Error', message: 'The error could not be read, as one of its properties throws.' };
  }
}
