// Runs jobs that enqueue their successors, beside one that stays in progress, and prints the memory in use.
import { Yardmaster } from 'yardmaster';

const CHAINS = 200;

const app = new Yardmaster();
let onEnd;
let letGo;
const Long = app.worker({ name: 'Long', perform: () => new Promise((resolve) => (letGo = resolve)) });
const Link = app.worker({
  name: 'Link',
  perform(job, left) {
    job.signal.addEventListener('abort', () => {});
    return left > 1 ? Link.performAsync(left - 1) : onEnd();
  },
});

async function memoryAfter(jobs) {
  let running = CHAINS;
  await new Promise((resolve) => {
    onEnd = () => --running === 0 && resolve();
    Link.performBulk(Array(CHAINS).fill([jobs / CHAINS]));
  });
  // Buffers are freed some time after the collection that finds them.
  await globalThis.gc({ type: 'major', execution: 'async' });
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

await Long.performAsync();
await app.start({ concurrency: 50 });
const [warm, later] = [await memoryAfter(20_000), await memoryAfter(180_000)];
console.log(JSON.stringify({ growth: later - warm }));
letGo();
await app.close();
