// The check for keys of the wrong type, since Redis's own error names no key.
import { manifestOf } from '../../features/manifest/manifest.js';
import { DEFAULT_QUEUE } from '../../routing/queues.js';
import type { Runtime } from '../../server/runtime.js';
import { type Finding, ok, problem } from './finding.js';
import keyTypes from './key-types.lua.js';

const MOST_QUEUES = 1000;

const own = (...names: string[]) => names.map((name) => `yardmaster:${name}`);

/** The keys with fixed names that jobs depend on, by their type. */
const FIXED_KEYS = {
  set: ['queues', 'processes', ...own('unlisted', 'split', 'lines')],
  zset: [
    'schedule',
    'retry',
    'dead',
    ...own('leases', 'expiries', 'staged', 'manifests', 'crons', 'batches', 'cancelled'),
  ],
  hash: own('failed-hooks', 'rules', 'gated', 'waiting', 'limits'),
  string: ['stat:processed', 'stat:failed', ...own('epoch', 'pulse-until', 'promoting', 'rules:version')],
};

export async function examineKeys(runtime: Runtime): Promise<Finding[]> {
  const { connection } = runtime;
  const list = (await queueNames(runtime)).map((queue) => `queue:${queue}`);
  const keys = Object.entries({ ...FIXED_KEYS, list }).flatMap(([type, names]) =>
    names.map((name) => ({ name, type })),
  );
  const types = await connection.run<Buffer[]>(
    keyTypes,
    keys.map(({ name }) => name),
  );
  const problems = keys.flatMap(({ name, type }, index) => {
    const found = String(types[index]);
    if (found === type || found === 'none') return [];
    return problem(
      'keys',
      `The key "${connection.prefix}${name}" is a ${found}, and should be a ${type}.`,
      'Move it away with RENAME, or DEL it. If another program wrote it, give that one a database of its own.',
    );
  });
  return problems.length > 0 ? problems : [ok('keys', 'No key that was checked has the wrong type.')];
}

async function queueNames({ connection, registry, config }: Runtime): Promise<string[]> {
  const listed = await connection.callIfAllowed((redis) =>
    redis.srandmember(`${connection.prefix}queues`, MOST_QUEUES),
  );
  const routed = manifestOf(registry, config.router).workers.map(({ queue }) => queue);
  return [...new Set([DEFAULT_QUEUE, ...routed, ...(listed ?? [])])];
}
