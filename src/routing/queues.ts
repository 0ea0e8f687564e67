import { matching, type Reader } from '../support/options.js';
import type { Attributes } from './attributes.js';

export const DEFAULT_QUEUE = 'default';
export const MAILERS_QUEUE = 'mailers';

/** The queues that every installation has, whatever its routing. */
export const STANDARD_QUEUES: readonly string[] = [
  ...'alpha beta charlie delta echo foxtrot golf hotel india juliett'.split(' '),
  ...'kilo lima mike november oscar papa quebec romeo sierra tango'.split(' '),
  DEFAULT_QUEUE,
  MAILERS_QUEUE,
];

/** Held to the characters for which Sidekiq's Web UI can show a queue's page. */
export const queueName: Reader<string> = matching(
  /^[\w:.-]{1,255}$/,
  'a queue name: up to 255 letters, digits and "_:.-"',
);

const WORD_BREAK = /(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|::|[^A-Za-z\d]/g;

/** A worker's queue of its own, named as GitLab names it: `Ci::BuildFinishedWorker` has `ci_build_finished`. */
export function generatedQueue(worker: Pick<Attributes, 'name' | 'queueNamespace'>): string {
  const stem = worker.name.replace(/^Gitlab::(?=.)/, '').replace(/(?<=.)Worker$/, '');
  const queue = stem.replace(WORD_BREAK, '_').toLowerCase();
  return worker.queueNamespace ? `${worker.queueNamespace}:${queue}` : queue;
}
