import { type Duration, duration } from '../support/duration.js';
import { Place } from '../support/options.js';

/** Throw it from `perform` to run the job again after `delay`. It uses no attempt and is not a failure. */
export class RetryLater extends Error {
  override name = 'RetryLater';
  /** In milliseconds. */
  readonly delay: number;

  constructor(delay: Duration) {
    super(`Retry in ${delay}`);
    this.delay = duration(delay, Place.inCode('new RetryLater(): the delay'));
  }
}

/** Throw it from `perform` when trying again cannot help: the job goes straight to the dead set. */
export class Fatal extends Error {
  override name = 'Fatal';
}
