// Each library sits behind the same adapter, which bench/README.md describes.
export const LIBRARIES = { yardmaster: 'Yardmaster', bullmq: 'BullMQ', 'bee-queue': 'bee-queue' };

export const PEERS = Object.keys(LIBRARIES).filter((name) => name !== 'yardmaster');

/** On demand, so that a process holds only the library that it measures. */
export function loadLibrary(name) {
  return import(`../libraries/${name}.js`);
}
