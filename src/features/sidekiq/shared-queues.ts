import type { ExtensionFactory, Host } from '../../server/extension.js';
import { redisTime } from '../../store/clock.js';
import type { Connection } from '../../store/connection.js';
import { SECOND } from '../../support/duration.js';
import { YardmasterError } from '../../support/errors.js';
import { quote } from '../../support/options.js';
import { isOurs, liveProcesses } from '../manifest/processes.js';

/** Sidekiq beats every 5 or 10 seconds. The hash of a killed process stays for a minute. */
const LONGEST_SILENCE = 25 * SECOND;

/**
 * A server given no queues takes `default` and `mailers`, where a Ruby app has its jobs. Each side would
 * keep putting the other's jobs off, so it refuses to start. Whoever names the queues has made a choice.
 */
export const sharedQueueCheck: ExtensionFactory = (host) => ({ prepare: () => refuseSharedQueues(host) });

async function refuseSharedQueues({ context, capsules }: Host): Promise<void> {
  const unnamed = context.settings.capsules.find(({ queues }) => !queues);
  const taken = capsules.find(({ name }) => name === unnamed?.name)?.queues.names;
  if (!taken) return;

  const servers = await rubyServersByQueue(context.connection);
  const shared = taken.filter((queue) => servers.has(queue));
  const [first] = shared;
  if (!first) return;
  throw new YardmasterError(
    'QUEUE_CONFLICT',
    `Sidekiq (${quote(servers.get(first))}) is serving ${shared.join(', ')}, which this server would take too, as ` +
      'it was given no queues. Give each language its own: route these workers to queues that Ruby does not serve, ' +
      "as in queueRouting: { alpha: 'urgency=high', beta: '*' }, and name those with -q alpha -q beta or the queues " +
      'option. See docs/from-sidekiq.md.',
  );
}

/** Each queue that Ruby serves, with one of the processes that do. */
async function rubyServersByQueue(connection: Connection): Promise<Map<string, string>> {
  const [processes, now] = await Promise.all([liveProcesses(connection), redisTime(connection)]);
  const serving = processes.filter(
    (each) => !isOurs(each) && !each.isQuiet && now - Number(each.fields.beat) * SECOND <= LONGEST_SILENCE,
  );
  return new Map(serving.flatMap(({ identity, queues }) => queues.map((queue) => [queue, identity])));
}
