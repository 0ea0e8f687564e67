import type { ExtensionFactory } from '../../server/extension.js';
import { Sleeper } from '../../support/sleeper.js';
import upgradeScript from './upgrade.lua.js';

/** In milliseconds. It leaves Redis mostly free, however many keys it has. */
const PAUSE = 10;
const LEASES_PER_LOOK = 3;

/** Keeps what an earlier release wrote, or still writes, from lapsing and from eviction. */
export const upgrade: ExtensionFactory = ({ context: { connection, events, settings } }) => {
  const sleeper = new Sleeper();
  async function run(): Promise<void> {
    let isUnfinished: unknown;
    do isUnfinished = await connection.run(upgradeScript, [PAUSE]).catch((error) => events.trouble(error));
    while (await sleeper.sleep(isUnfinished ? PAUSE : LEASES_PER_LOOK * settings.lease));
  }
  return { start: () => void run(), quiet: () => sleeper.stop() };
};
