// What features add to the options of `set()`.
import type { Read } from '../support/options.js';
import { RESULT_OPTIONS, type ResultOptions } from './results/options.js';
import { TIME_LIMIT_OPTIONS, type TimeLimitOptions } from './time-limits/options.js';

export interface FeatureJobOptions extends TimeLimitOptions, ResultOptions {}

export const FEATURE_JOB_OPTIONS = { ...TIME_LIMIT_OPTIONS, ...RESULT_OPTIONS };

/** Turns those options into fields and ties of the job, and leaves the others as they are. */
export function storeFeatureOptions<Given extends Read<typeof FEATURE_JOB_OPTIONS>>({
  timeout,
  expiresIn,
  keepResult,
  ...others
}: Given) {
  return {
    ...others,
    fields: { ...(timeout && { timeout_ms: timeout }), ...(expiresIn && { expires_in_ms: expiresIn }) },
    ...(keepResult !== undefined && { ties: { result: keepResult } }),
  };
}
