import { expect } from 'vitest';
import { test } from './support/cli.js';

const APP = "import { Yardmaster } from 'yardmaster'; export const app = new Yardmaster();";

test('a job that causes an uncaught error each time ends in the dead set', async ({
  app,
  project,
  redis,
}) => {
  const perform = "() => new Promise(() => setImmediate(() => JSON.parse('{')))";
  project.write({ 'jobs.js': `${APP} app.worker({ name: 'A', perform: ${perform} });` });
  const jid = await app.push({ worker: 'A' });

  for (let crash = 1; crash <= 3; crash++) {
    expect(await project.yardmaster(['run', '-r', 'jobs.js', '-t', '0']).exited).toMatchObject({ code: 1 });
  }
  expect(await redis.inSet('dead')).toMatchObject([{ jid, crashes: 3 }]);
});

test.for(['run', 'routes'])(
  '%s refuses an app that starts its own server',
  async (command, { project, redis }) => {
    project.write({ 'jobs.js': `${APP} app.start();` });
    const { code, stderr } = await project.yardmaster([command, '-r', 'jobs.js']).exited;
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/jobs\.js:1: The app calls app\.start\(\) as it loads/),
    ]);
    expect(await redis.dbsize()).toBe(0);
  },
);

test('a second -r is refused, as its workers would be missed', async ({ project }) => {
  const result = await project.yardmaster(['run', '-r', 'a.js', '-r', 'b.js']).exited;
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('Give -r once') });
});

test('servers that each run for less than a lease still recover a dead one', async ({
  newApp,
  project,
  redis,
}) => {
  const hanging = APP.replace('()', "({ lease: '4s' })");
  project.write({
    'jobs.js': `${hanging} app.worker({ name: 'A', perform: () => new Promise(() => console.log('began')) });`,
  });
  const app = newApp({ lease: '1s' });
  await app.push({ worker: 'A' });
  await (await project.yardmaster(['run', '-r', 'jobs.js']).prints(/began/)).kill('SIGKILL');

  const briefRun = async () => {
    await redis.del('yardmaster:pulse-until');
    const server = await app.start({ queues: ['tango'] });
    await new Promise((resolve) => app.on('heartbeat', resolve));
    await server.stop();
    return redis.llen('queue:default');
  };
  await expect.poll(briefRun).toBe(1);
});

test('a misspelt environment gets a warning', async ({ project }) => {
  project.write({ 'jobs.js': APP, 'sidekiq.yml': 'concurrency: 2\nproduction:\n  concurrency: 9\n' });
  const server = await project.serve(['-r', 'jobs.js', '-C', 'sidekiq.yml', '-e', 'prodution']);
  expect(server.logs[0].msg).toContain('no section "prodution". Did you mean "production"?');
});

test('flags without a command are refused, and their values are not printed', async ({ project }) => {
  const url = 'redis://:hunter2@127.0.0.1:1';
  for (const words of [
    ['--redis', url],
    [`--redis=${url}`, 'stat'],
    ['--rediss', url, 'stats'],
  ]) {
    const { code, stderr } = await project.yardmaster(words).exited;
    expect(code).toBe(2);
    expect(stderr).toContain('Name a command');
    expect(stderr).not.toContain('hunter2');
  }
  expect((await project.yardmaster(['--help']).exited).code).toBe(0);
});
