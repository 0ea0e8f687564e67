import { cpSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT, test } from './support/cli.js';

const JOBS = `
  import { readFileSync } from 'node:fs';
  import { Yardmaster } from 'yardmaster';
  export const app = new Yardmaster({ capsules: { default: { threads: true, concurrency: 1 } } });
  app.worker({ name: 'Exit', retry: false, perform: () => process.exit(1) });
  app.worker({ name: 'Tell', perform: (job) => job.log.info('told', { seen: [
    'RELEASE', readFileSync('name', 'utf8'), process.env.FROM_FILE, app.runtime.config.maxRetries,
  ].join() }) });`;

/** Installs a release with a copy of the package of its own, and points `current` at it. */
function deploy(project, release) {
  const [folder, modules] = [`releases/${release}`, join(project.dir, `releases/${release}/node_modules`)];
  project.write({
    [`${folder}/jobs.js`]: JOBS.replace('RELEASE', release),
    [`${folder}/name`]: release,
    [`${folder}/.env`]: `FROM_FILE=${release}`,
    [`${folder}/jobs.yml`]: `max_retries: ${release}`,
  });
  for (const name of ['dist', 'package.json'])
    cpSync(join(ROOT, name), join(modules, 'yardmaster', name), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(modules, 'yardmaster/node_modules'));
  symlinkSync(folder, join(project.dir, 'next'));
  renameSync(join(project.dir, 'next'), join(project.dir, 'current'));
}

const said = (cluster, msg) => cluster.logs.filter((line) => line.msg === msg);

test.for([
  ['systemd, with absolute paths', (current) => ({ from: `${current}/`, PWD: undefined })],
  ['a shell, with relative ones', (current) => ({ from: '', PWD: current })],
])(
  'a cluster under %s runs one whole release at a time',
  { timeout: 120_000 },
  async ([, start], { app, project }) => {
    const current = join(project.dir, 'current');
    const { from, PWD } = start(current);
    deploy(project, '1');
    const words = `cluster -r ${from}jobs.js -C jobs.yml -t 0`.split(' ');
    const script = `${from}node_modules/yardmaster/dist/cli/main.js`;
    const cluster = project.node(['--env-file=.env', script, ...words], { PWD }, current);

    async function expectRelease(release, processes) {
      await expect
        .poll(() => said(cluster, 'A process is serving'), { timeout: 60_000 })
        .toHaveLength(processes);
      const jid = await app.push({ worker: 'Tell', args: [] });
      const told = () => said(cluster, 'told').find((line) => line.jid === jid)?.seen;
      await expect.poll(told, { timeout: 30_000 }).toBe(Array(4).fill(release).join());
    }
    const killChild = () => process.kill(said(cluster, 'A process is serving').at(-1).child, 'SIGKILL');

    try {
      await expectRelease('1', 1);
      deploy(project, '2');
      await app.push({ worker: 'Exit', args: [], retry: false });
      await expectRelease('1', 1);

      rmSync(join(project.dir, 'releases/1'), { recursive: true });
      cluster.process.kill('SIGHUP');
      await cluster.prints(/Replaced every process/);
      await expectRelease('2', 2);

      deploy(project, '3');
      killChild();
      await expectRelease('2', 3);
      rmSync(join(project.dir, 'releases/2'), { recursive: true });
      killChild();
      await expectRelease('3', 4);
      expect(await app.admin.processes()).toHaveLength(1);
      expect(cluster.stdout).not.toContain('when its lease ends');
    } finally {
      await cluster.kill('SIGTERM');
    }
  },
);
