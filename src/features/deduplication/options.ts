import { type KeyFunction, keyFunction } from '../../job/key.js';
import { DAY, type Duration, durationBetween } from '../../support/duration.js';
import { boolean, listOf, oneOf, options, type Reader, text } from '../../support/options.js';

export interface DeduplicationOptions<Args extends readonly unknown[]> {
  /**
   * Drops a job whose twin, a job of this worker with the same arguments and context, has not started yet. The
   * enqueue then resolves to the twin's jid. Default: false.
   */
  deduplicate?:
    | boolean
    | {
        /**
         * `'executed'` also drops twins during the run and its retries, so without `rerun` the job can miss a
         * change that is made meanwhile. Default: `'executing'`.
         */
        until?: 'executing' | 'executed';
        /** What makes jobs twins. One that leaves out something that matters drops needed work. Default: all of the arguments. */
        key?: KeyFunction<Args>;
        /**
         * The values of `job.context` that keep jobs apart, such as `['tenant']`. Leave out a tenant, and one's job
         * stands in for another's; count a request id, and nothing is dropped. Default: all but tracing's, or with a
         * `key`, none.
         */
        context?: readonly string[];
        /**
         * How long past the job's due time its lock lasts. Below the longest wait, twins get through. A long one
         * drops them for that long, should another tool delete the job. Default: `'1h'`.
         */
        ttl?: Duration;
        /** With `'executed'`: if twins are dropped during the run, the latest runs afterwards. Default: false. */
        rerun?: boolean;
      };
}

const settings = options({
  until: oneOf(['executing', 'executed']),
  key: keyFunction,
  context: listOf(text),
  ttl: durationBetween(1, 365 * DAY),
  rerun: boolean,
});

export type Settings = ReturnType<typeof settings>;

const deduplicate: Reader<Settings | undefined> = (value, place) => {
  if (typeof value === 'boolean') return value ? {} : undefined;
  const read = settings(value, place);
  if (read.rerun && read.until !== 'executed') {
    place.at('rerun').refuse("needs until: 'executed'. Otherwise no twin is dropped during a run.");
  }
  return read;
};

export const DEDUPLICATION_OPTIONS = { deduplicate };
