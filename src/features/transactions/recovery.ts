import { finishGroup } from '../../client/group.js';
import type { ExtensionFactory } from '../../server/extension.js';

/** Finishes the groups whose clients have died: the committed get all their jobs, and the others none. */
export const groupRecovery: ExtensionFactory = ({ context: { connection, events } }) => {
  const stopping = new AbortController();
  let isAtWork = false;

  async function finish(ids: readonly string[]): Promise<void> {
    isAtWork = true;
    for (const id of ids)
      await finishGroup(connection, id, stopping.signal).catch((error) => events.trouble(error));
    isAtWork = false;
  }

  return {
    beatErrands: () => ({ staged: true }),
    beat({ staged }) {
      if (staged && !isAtWork) void finish(staged as string[]);
    },
    stop: () => stopping.abort(),
  };
};
