import { brand } from '../support/brand.js';
import { type Duration, duration } from '../support/duration.js';
import { boolean, options, Place } from '../support/options.js';

/** Throw it from `perform` to run the job again after `delay`. It uses no attempt and is not a failure. */
export class RetryLater extends Error {
  /** For logs. To tell one, use `instanceof`, which works across copies of the package. */
  override name = 'RetryLater';
  /** In milliseconds. */
  readonly delay: number;
  /** Whether the other jobs under its limit key wait too. */
  readonly pauseKey: boolean;

  constructor(
    delay: Duration,
    settings: {
      /** Every job that shares this one's limit key waits too, as an API's Retry-After asks. Default: false. */
      pauseKey?: boolean;
    } = {},
  ) {
    super(`Retry in ${delay}`);
    this.delay = duration(delay, Place.inCode('new RetryLater(): the delay'));
    this.pauseKey =
      options({ pauseKey: boolean })(settings, Place.inCode('new RetryLater()')).pauseKey ?? false;
  }
}
brand(RetryLater, 'RetryLater', ['delay', 'pauseKey']);

/** Throw it from `perform` when trying again cannot help: the job goes straight to the dead set. */
export class Fatal extends Error {
  /** What the dead set shows as the error's class, unless a subclass sets its own. */
  override name = 'Fatal';
}
brand(Fatal, 'Fatal');
