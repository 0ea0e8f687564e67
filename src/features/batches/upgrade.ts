import type { ExtensionFactory } from '../../server/extension.js';
import { SECOND } from '../../support/duration.js';
import { Sleeper } from '../../support/sleeper.js';
import upgradeScript from './upgrade.lua.js';

/** In milliseconds. It leaves Redis mostly free, however many keys it has. */
const PAUSE = 10;

/** Keeps the batches that an earlier release wrote, or still writes, from lapsing and from eviction. */
export const batchUpgrade: ExtensionFactory = ({ context: { connection, events } }) => {
  const sleeper = new Sleeper();
  async function run(): Promise<void> {
    let isUnfinished: unknown;
    do isUnfinished = await connection.run(upgradeScript, [PAUSE]).catch((error) => events.trouble(error));
    while (await sleeper.sleep(isUnfinished ? PAUSE : 2 * SECOND));
  }
  return { start: () => void run(), quiet: () => sleeper.stop() };
};
