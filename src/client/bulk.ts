import { Place } from '../support/options.js';
import { toError } from '../support/thrown.js';
import type { Client } from './client.js';
import { BulkError } from './enqueue-error.js';
import { isSource, JobStream } from './stream.js';
import type { EncodedJob, Template } from './template.js';

const IN_BULK: Place = Place.inCode('performBulk()');

/** Enqueues a job for each list of arguments, and resolves to the jids. */
export async function enqueueBulk(client: Client, template: Template, tuples: unknown): Promise<string[]> {
  const jids: string[] = [];
  const encode = (args: unknown, index: number): EncodedJob =>
    Array.isArray(args)
      ? template.encode(args)
      : IN_BULK.at(index).refuse('must be a list of arguments. Wrap each, as in ids.map((id) => [id]).');
  const stream = new JobStream(client, encode, (slice, duplicates) => {
    for (const { jid } of slice) jids.push(duplicates.size === 0 ? jid : (duplicates.get(jid) ?? jid));
  });
  try {
    if (!isSource(tuples)) IN_BULK.expected('given a list of argument lists, such as [[1], [2]]', tuples);
    await client.include(() => stream.send(tuples));
    return jids;
  } catch (thrown) {
    throw new BulkError(toError(thrown), jids, stream.count);
  }
}
