// Jobs that log a lot, after starting a program that shares the server's output, which makes writes to it block.
import { spawnSync } from 'node:child_process';

export function define(app) {
  let hasSpawned = false;
  return app.worker({
    name: 'Noisy',
    perform(job) {
      if (!hasSpawned) spawnSync('true', { stdio: 'inherit' });
      hasSpawned = true;
      for (let line = 0; line < 10; line++) job.log.info('noise '.repeat(500));
    },
  });
}

export function produce({ workers: Noisy, offer }) {
  return offer(2, (ids) => Noisy.performBulk(ids.map((id) => [id])));
}
