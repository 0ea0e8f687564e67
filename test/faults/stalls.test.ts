import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { CLI } from '../support/cli.js';
import { appFile, saying, test } from './fleet.js';

const STALLS = { lease: '1s', maxStall: '1s' };
const AS_PID_1 = ['--user', '--map-root-user', '--pid', '--kill-child'];

test.concurrent('maxStall ends a blocked server under the command, and says why', async ({
  fleet,
  expect,
}) => {
  const server = await fleet.serve(STALLS);
  await fleet.push('Spin', [0], 120_000);

  expect(await server.exited).toMatchObject({ signal: 'SIGKILL' });
  expect(saying(server.logs, /maxStall/)).toMatchObject([{ level: 'error' }]);
});

test.concurrent("maxStall ends a container's first process too, which cannot be sent SIGKILL from inside", async ({
  fleet,
  project,
  expect,
  skip,
  onTestFinished,
}) => {
  skip(spawnSync('unshare', [...AS_PID_1, 'true']).status !== 0, 'This system has no PID namespaces.');
  await fleet.push('Spin', [0], 120_000);

  const server = spawn('unshare', [...AS_PID_1, process.execPath, CLI, 'run', '-r', appFile('jobs')], {
    env: { ...project.env, OPTIONS: JSON.stringify(STALLS) },
  });
  onTestFinished(() => void server.kill('SIGKILL'));

  const [output, [code]] = await Promise.all([server.stdout.toArray(), once(server, 'exit')]);
  expect(output.join('')).toMatch(/"pid":1,.*maxStall/);
  expect(code).toBe(1);
});

test.concurrent('an embedded server logs a stall, even in its first job, and never ends its host', async ({
  fleet,
  expect,
}) => {
  await fleet.push('Spin', [0], 2500);

  const host = await fleet.embed(STALLS);

  await host.prints(/event loop was blocked for at least/);
  expect(await host.kill('SIGTERM')).toMatchObject({ code: 0 });
  expect(fleet.ids('finish')).toEqual([0]);
});
