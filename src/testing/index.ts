export type { DrainOptions } from './capture.js';
export { type CapturedJobs, type CaptureOptions, captureJobs } from './capture.js';
export type { Expected } from './expectation.js';
export type { Outcome, Run } from './rehearsal.js';
export type { EnqueuedJob } from './timetable.js';
