// The app that these tests run. Jobs report to standard output, which no fault of Redis can touch.
import { existsSync, writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Yardmaster } from 'yardmaster';

export const app = new Yardmaster(JSON.parse(process.env.OPTIONS ?? '{}'));

/** At once, as the job may block or kill its process next, and even if the test is slow to read. */
function print(report) {
  for (;;) {
    try {
      return writeSync(1, `${JSON.stringify(report)}\n`);
    } catch (error) {
      if (error.code !== 'EAGAIN') throw error;
    }
  }
}

app.useServer(async (job, next) => {
  const report = (event, reason) => print({ event, id: job.args[0], reason });
  job.signal.addEventListener('abort', () => report('abort', job.signal.reason.code));
  report('start');
  await next();
  report('finish');
});

/** Ignores its signal. */
export async function untilReleased() {
  while (!existsSync('released')) await sleep(20);
}

const workers = {
  Quick() {},
  Sleep: (_job, _id, ms) => sleep(ms),
  Held: untilReleased,
  async HeldThenFails(job) {
    await untilReleased();
    if (job.signal.aborted) throw new Error('too late');
  },
  Spin(_job, _id, ms) {
    for (const end = performance.now() + ms; performance.now() < end; );
  },
  async Killer() {
    await sleep(20);
    process.kill(process.pid, 'SIGKILL');
  },
};

for (const [name, perform] of Object.entries(workers)) app.worker({ name, perform });
