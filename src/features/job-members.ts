import type { JobMembers } from '../server/members.js';
import type { Contexts } from './context/contexts.js';
import { tickOf } from './cron/tie.js';

/** What features give to an app's jobs wherever they run. Those that need a server come from its extensions. */
export function jobMembers(contexts: Contexts): JobMembers {
  return { tick: ({ stored }) => tickOf(stored), wrapper: (job) => contexts.wrapper(job) };
}
