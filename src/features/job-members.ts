import type { JobMembers } from '../server/members.js';
import type { Contexts } from './context/contexts.js';

/** What features give to an app's jobs wherever they run. Those that need a server come from its extensions. */
export function jobMembers(contexts: Contexts): JobMembers {
  return { wrapper: (job) => contexts.wrapper(job) };
}
