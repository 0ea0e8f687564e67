import type { JobMembers } from '../server/members.js';

/** What features give to an app's jobs wherever they run. Those that need a server come from its extensions. */
export function jobMembers(): JobMembers {
  return {};
}
