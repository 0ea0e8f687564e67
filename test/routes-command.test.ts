import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { parse } from 'yaml';
import { test } from './support/cli.js';

const RULES = { alpha: 'urgency=high', beta: 'tags=network' };
const WORKERS = [
  { name: 'PageWorker', urgency: 'high', tags: ['network'], aliases: ['OldPage'] },
  { name: 'HookWorker', tags: ['network'] },
  { name: 'SweepWorker' },
  { name: 'WelcomeMail', mailer: true },
  { name: 'LegacyWorker', queue: 'cronjob:legacy', queueNamespace: 'cronjob', tags: ['on', 'x:'] },
];

const appFile = (queueRouting = RULES, workers = WORKERS) => ({
  'app.js': `import { Yardmaster } from 'yardmaster';
    console.log('loading');
    export const app = new Yardmaster(${JSON.stringify({ queueRouting })});
    for (const worker of ${JSON.stringify(workers)}) app.worker(worker);`,
});

/** Runs the command with Redis stopped. */
const offline = test.extend({
  run: async ({ project, redisServer }, use) => {
    await redisServer.stop();
    project.write(appFile());
    await use((line) => project.yardmaster(line.split(' ')).exited);
  },
});

describe('routes', () => {
  offline('shows each queue with its workers and their rule', async ({ run }) => {
    const { code, stdout } = await run('routes -r app.js --check');
    expect(code).toBe(0);
    expect(stdout.split('\n\n')).toEqual([
      'alpha: 1 worker\n  rule 1: urgency=high\n    PageWorker',
      'beta: 1 worker\n  rule 2: tags=network\n    HookWorker',
      'cronjob:legacy: 1 worker\n  pinned, outside routing\n    LegacyWorker',
      'default: 1 worker\n  no rule matches\n    SweepWorker',
      'mailers: 1 worker\n  mailer, outside routing\n    WelcomeMail\n',
    ]);
  });

  offline('explains a worker, found by alias too, and suggests a name', async ({ run }) => {
    const { stdout } = await run('routes OldPage -r app.js');
    expect(stdout).toMatch(/^PageWorker goes to alpha \(rule 1/);
    expect(stdout).toMatch(/1 +wins +alpha.*\n +2 +matches +beta/);
    const slip = await run('routes Swep -r app.js');
    expect(slip).toMatchObject({ code: 1, stderr: expect.stringContaining('Did you mean "SweepWorker"?') });
  });

  offline('lists the matches of a selector, and refuses a bad one as wrong usage', async ({ run }) => {
    const { stdout } = await run('routes -r app.js --select tags=network --json');
    expect(JSON.parse(stdout).workers).toMatchObject([
      { name: 'HookWorker', queue: 'beta', rule: 2 },
      { name: 'PageWorker', queue: 'alpha', rule: 1, matches: [1, 2] },
    ]);
    expect((await run('routes -r app.js --select urgency=hihg')).code).toBe(2);
  });

  offline('shows who would move under another config, and checks that one', async ({ run, project }) => {
    project.write({ 'next.yml': 'queue_routing:\n  beta: tags=network\n  alpha: urgency=high\n' });
    const { code, stdout, stderr } = await run('routes -r app.js --diff next.yml --check');
    expect(stdout).toBe('WORKER      FROM   TO\nPageWorker  alpha  beta\n\n1 worker would move.\n');
    expect(stderr).toMatch(/Warning: Rule 2 .* is shadowed/);
    expect(code).toBe(1);
  });

  test.for([
    [{ alpha: 'urgency=throttled' }, {}, /Rule 1 .* matches no worker/],
    [{ alpha: '*', beta: 'urgency=low' }, {}, /Rule 2 .* shadowed.* rule 1/],
    [{ alpha: 'tags!=netwrok' }, { tags: ['network'] }, /"netwrok", which no worker has.*"network"/],
    [{ alpha: 'urgency=low' }, { queue: 'own' }, /only mailers and pinned workers/],
    [{ alpha: 'urgency=default,low' }, {}, /"default", which is not a value/],
    [{}, { urgency: 'high', resourceBoundary: 'memory' }, /high urgency and is memory-bound/],
    [{}, { urgency: 'high', hasExternalDependencies: true }, /high urgency and has external/],
  ])('warns about %j with %j', async ([queueRouting, attributes, warning], { newApp }) => {
    const app = newApp({ queueRouting });
    app.worker({ name: 'Only', ...attributes });
    expect((await app.admin.routes()).warnings).toEqual([expect.stringMatching(warning)]);
  });

  test('has nothing against the default rule, or an idle catch-all', async ({ newApp }) => {
    for (const app of [newApp(), newApp({ queueRouting: { beta: 'urgency=low', default: '*' } })]) {
      app.worker({ name: 'Only' });
      expect((await app.admin.routes()).warnings).toEqual([]);
    }
  });

  test('without an app shows what servers published', async ({ newApp, project }) => {
    const nothing = await project.yardmaster(['routes']).exited;
    expect(nothing).toMatchObject({ code: 1, stderr: expect.stringContaining('No server has published') });

    const app = newApp({ queueRouting: RULES });
    for (const worker of WORKERS) app.worker(worker);
    await app.start();
    const { stdout } = await project.yardmaster(['routes', '--json']).exited;
    expect(JSON.parse(stdout)).toEqual(await app.admin.routes());

    await newApp().start();
    const { warnings } = await app.admin.routes({ source: 'servers' });
    expect(warnings[0]).toMatch(/Live servers have different routing/);
  });
});

describe('catalog', () => {
  const read = (project) => readFileSync(join(project.dir, 'all_queues.yml'), 'utf8');

  offline('lists the fixed queues, and only workers on a queue of their own', async ({ run, project }) => {
    project.write(appFile([['worker_name=HookWorker', null]]));
    await run('catalog -r app.js');

    const entries = parse(read(project));
    expect(entries).toHaveLength(24);
    expect(entries.flatMap((entry) => entry[':worker_name'] ?? [])).toEqual(['LegacyWorker', 'HookWorker']);
    expect(read(project)).toContain('- :name: cronjob:legacy\n  :worker_name: LegacyWorker\n');
    expect(read(project)).toContain('  :urgency: :low\n');
  });

  offline(
    '--check fails when the file is missing or stale, in any order of workers',
    async ({ run, project }) => {
      const workers = [...WORKERS, { name: 'Twin', queue: 'cronjob:legacy', queueNamespace: 'cronjob' }];
      const check = async () => (await run('catalog -r app.js --check')).code;
      project.write(appFile(RULES, workers));
      expect(await check()).toBe(1);
      await run('catalog -r app.js');

      project.write({ ...appFile(RULES, workers.toReversed()) });
      project.write({ 'all_queues.yml': read(project).replaceAll('\n', '\r\n') });
      expect(await check()).toBe(0);
      project.write(appFile());
      expect(await check()).toBe(1);
    },
  );

  offline('writes what routes --catalog reads', async ({ run, project }) => {
    project.write(appFile(RULES, [...WORKERS, { name: 'yes', queue: '123', featureCategory: 'null' }]));
    await run('catalog -r app.js -o queues.yml');
    const { stdout } = await run('routes --catalog queues.yml --json');
    expect(JSON.parse(stdout).workers).toMatchObject([
      {
        name: 'LegacyWorker',
        queue: 'default',
        attributes: { queueNamespace: 'cronjob', tags: ['on', 'x:'] },
      },
      { name: 'yes', queue: '123', attributes: { featureCategory: 'null' } },
    ]);
  });

  offline('a faulty catalogue is refused with its line', async ({ run, project }) => {
    project.write({ 'bad.yml': '- :name: alpha\n- :name: a\n  :worker_name: A\n  :urgency: :hihg\n' });
    const { code, stderr } = await run('routes --catalog bad.yml');
    expect(stderr).toBe('yardmaster: bad.yml:2: urgency cannot be "hihg". Did you mean "high"?\n');
    expect(code).toBe(1);
  });
});

describe('a client', () => {
  const complaints = (logs) => logs.filter(({ msg }) => msg.includes('routing differs'));

  test('warns once when no live server shares its routing', async ({ newApp, logs }) => {
    const enqueueTwice = async (queueRouting) => {
      const worker = newApp({ queueRouting }).worker({ name: 'Sync' });
      await worker.performAsync();
      await worker.performAsync();
    };
    await enqueueTwice({ beta: '*' });
    await newApp().start({ queues: ['tango'] });
    await enqueueTwice({ alpha: 'urgency = high' });
    expect(complaints(logs)).toEqual([]);

    await enqueueTwice({ beta: '*' });
    expect(complaints(logs)).toMatchObject([{ level: 'warn' }]);
  });

  test('enqueues even if the comparison fails', async ({ app, redis }) => {
    await redis.set('processes', "another program's");
    await app.worker({ name: 'Sync' }).performAsync();
    expect(await redis.llen('queue:default')).toBe(1);
  });
});
