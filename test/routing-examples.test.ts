import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT, test } from './support/cli.js';
import { writeConfig } from './support/config.js';

const WORKERS = [
  { name: 'UrgentCpu', urgency: 'high', resourceBoundary: 'cpu' },
  { name: 'Urgent', urgency: 'high' },
  { name: 'Memory', resourceBoundary: 'memory' },
  { name: 'Cpu', resourceBoundary: 'cpu' },
  { name: 'Throttled', urgency: 'throttled' },
  { name: 'Search', featureCategory: 'global_search' },
  { name: 'Mail', mailer: true },
  { name: 'Pinned', queue: 'pinned' },
];

test.for([
  ['one-process.yml', 'alpha alpha default default default default mailers pinned'],
  ['urgent-and-catch-all.yml', 'alpha alpha default default beta default mailers pinned'],
  ['gitlab-com.yml', 'alpha beta charlie delta echo foxtrot mailers pinned'],
])(
  '%s routes without a warning, and its commands run every job',
  async ([name, queues], { project, newApp, redis }) => {
    const configFile = join(ROOT, 'examples/routing', name);
    const config = readFileSync(configFile, 'utf8');
    const app = newApp({ configFile });
    const workers = WORKERS.map((worker) => app.worker(worker));
    expect(workers.map(({ queue }) => queue).join(' ')).toBe(queues);
    expect((await app.admin.routes()).warnings).toEqual([]);

    project.write({
      [name]: config,
      'jobs.ts': `import { Yardmaster } from 'yardmaster';
      export const app = new Yardmaster();
      for (const worker of ${JSON.stringify(WORKERS)}) app.worker({ ...worker, perform() {} });`,
    });
    await app.enqueue(workers.map((worker) => worker.job()));
    const commands = Array.from(config.matchAll(/^# +yardmaster (.*)$/gm), ([, line]) => line.split(' '));
    const servers = commands.map((args) => project.yardmaster(args));

    await expect.poll(() => redis.get('stat:processed')).toBe(String(WORKERS.length));
    await Promise.all(servers.map((server) => server.kill('SIGTERM')));
    expect(await redis.get('stat:failed')).toBeNull();
  },
);

test("the rollout guide's rules move workers step by step, cron workers first", ({ newApp }) => {
  const guide = readFileSync(join(ROOT, 'docs/migration.md'), 'utf8');
  const steps = Array.from(guide.matchAll(/```yaml\n(.*?)```/gs), ([, yaml]) => {
    const app = newApp({ configFile: writeConfig(yaml) });
    const workers = [
      { name: 'Tick', queueNamespace: 'cronjob' },
      { name: 'Sync' },
      { name: 'Page', urgency: 'high' },
    ];
    return workers.map((worker) => app.worker(worker).queue).join(' ');
  });
  expect(steps).toEqual(['cronjob:tick sync page', 'default sync page', 'default default page']);
});
