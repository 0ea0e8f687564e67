// Jobs that end their process, or seem to, beside those of jobs.js.
import { execFile, execSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Fatal, RetryLater } from 'yardmaster';
import { app } from './jobs.js';

export { app };

const kill = () => process.kill(process.pid, 'SIGKILL');

async function checkpointForever(job) {
  for (let step = (job.cursor ?? 0) + 1; ; step++) {
    await job.checkpoint(step);
    await sleep(20);
  }
}

const workers = {
  Steps: checkpointForever,
  Stray(job) {
    Promise.reject(new Error('nobody awaits this'));
    return checkpointForever(job);
  },
  Polls() {
    void sleep(100).then(() => Promise.reject(new Error('nobody awaits this')));
    throw new RetryLater('1s');
  },
  async Exits(job) {
    await job.checkpoint(Math.random());
    process.exit(0);
  },
  async Repeats(job) {
    await job.checkpoint('first');
    await job.checkpoint('second');
    kill();
  },
  Awaits: () => promisify(execFile)('sleep', ['60']),
  Blocks: () => execSync('echo blocking; sleep 60', { stdio: 'inherit' }),
  Traps: () => execSync('trap "exit 255" TERM; echo blocking; sleep 60 & wait', { stdio: 'inherit' }),
  async Wraps() {
    const [code] = await once(spawn('sh', ['-c', 'trap "exit 255" TERM; sleep 60 & wait']), 'exit');
    throw new Fatal(`ffmpeg exited with ${code}`);
  },
};

for (const [name, perform] of Object.entries(workers)) app.worker({ name, perform });

app.worker({ name: 'Hangs', timeout: '10ms', retry: false, perform: () => new Promise(() => {}) });

app.worker({
  name: 'Mourned',
  perform: kill,
  async retriesExhausted(job) {
    await sleep(100);
    const { state } = await app.admin.job(job.jid);
    appendFileSync('exhausted', `${job.args[0]} ${state}\n`);
  },
});

if (process.env.EMBEDDED) {
  process.on('SIGTERM', () => {
    void app.close();
    process.exit(0);
  });
  await app.start();
}
