import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { expect } from 'vitest';
import { CLI, test } from './support/cli.js';
import { parked, range, tick } from './support/gates.js';

/** Publishes two workers from a running server. Resolves to a function that runs a command. */
async function site(app, project, ran = []) {
  const perform = (job) => ran.push(job.queue);
  const Hook = app.worker({ name: 'WebhookWorker', perform });
  app.worker({ name: 'SearchWorker', featureCategory: 'search', perform });
  await app.start();
  const run = (...args) => project.yardmaster(args).exited;
  return { Hook, run, json: async (...args) => JSON.parse((await run(...args, '--json')).stdout) };
}

test('an operator with only Redis holds a tenant, sees the rule, and releases it', async ({
  app,
  project,
  redis,
}) => {
  const ran = [];
  const { Hook, run, json } = await site(app, project, ran);
  const scope = ['worker_name=WebhookWorker', '--arg', '0.tenant=acme', '--arg', '1=a=b'];
  const made = await run('hold', ...scope, '--for', '1800', '--reason', 'flood\x1b[2J', '--by', 'ops');
  expect(made.stdout).toContain('It matches 1 worker: WebhookWorker');
  await Hook.performBulk(range(30).map((n) => [{ tenant: 'acme' }, n ? 'a=b' : 'c']));
  await expect.poll(() => parked(redis)).toEqual({ default: 29 });

  const [rule] = await json('rules');
  expect([rule]).toEqual(await app.admin.rules());
  expect(rule.expiresAt - rule.createdAt).toBe(1_800_000);
  expect((await run('rules')).stdout).toMatch(/hold .* live until .* 29 +29 +ops .* flood\\u001b/);
  expect((await run('drop', ...scope, '--dry-run')).stdout).toContain('covers 29 jobs now');
  expect((await run('release', rule.id, '--rate', '1/h')).stdout).toMatch(/2[89] jobs will go on at 1\/h/);
  await run('release', rule.id);
  await expect.poll(() => ran.length).toBe(30);
  expect((await run('rules')).stdout).toBe('There are no rules.\n');
  expect((await run('rules', '--all')).stdout).toMatch(/released \S+ by \S+@/);
});

test('each command passes its flags on', async ({ app, project }) => {
  const { json } = await site(app, project);
  const search = 'feature_category=search';
  expect(
    await Promise.all([
      json('throttle', search, '--rate', '5/10m', '--release-rate', '500/s'),
      json('throttle', search, '--concurrency', '5'),
      json('reroute', search, '--to', 'golf'),
      json('drop', search, '--yes'),
      json('hold', '--queue', 'golf'),
      json('hold', 'worker_name=Later', '--force'),
    ]),
  ).toMatchObject([
    { rate: { limit: 5, per: 600_000 }, releaseRate: { limit: 500, per: 1000 }, workers: ['SearchWorker'] },
    { concurrency: 5 },
    { action: 'reroute', to: 'golf' },
    { action: 'drop', state: 'live' },
    { selector: '*', queue: 'golf' },
    { workers: [] },
  ]);
});

test.for([{ concurrency: { limit: 1 } }, { deduplicate: true }])(
  'a hold made while the event loop is blocked binds a job with %j',
  async (options, { app, project, redis }) => {
    const ran = [];
    const Gated = app.worker({ name: 'Gated', perform: () => ran.push(1), ...options });
    const Blocker = app.worker({
      name: 'Blocker',
      async perform() {
        // The other job has asked Redis by now, and the answer waits.
        await tick();
        spawnSync(process.execPath, [CLI, 'hold', 'worker_name=Gated', '--force'], { env: project.env });
      },
    });
    await app.enqueue([Blocker.job(), Gated.job()]);
    await app.start({ concurrency: 2 });
    await expect.poll(async () => ran.length + ((await parked(redis)).default ?? 0)).toBe(1);
    expect(ran).toEqual([]);
  },
);

test('a refused command says why, and makes no rule', async ({ app, project }) => {
  const { run } = await site(app, project);
  for (const [args, code, message] of [
    [['drop', '*'], 2, /Add --yes/],
    [['hold'], 2, /needs a selector or a queue/],
    [['hold', '*', '--arg', 'acme'], 2, /PATH=VALUE/],
    [['hold', '*', '--arg', '0=a', '--arg', '0=b'], 2, /twice/],
    [['hold', '--queue', 'golf', '--queue', 'alpha'], 2, /one queue/],
    [['throttle', '*', '--concurrency', 'many'], 2, /whole number/],
    [['hold', 'worker_name=WebhokWorker'], 1, /Did you mean "WebhookWorker"/],
    [['release', 'abc'], 1, /no rule "abc"/],
  ])
    expect(await run(...args)).toMatchObject({ code, stdout: '', stderr: expect.stringMatching(message) });
  expect(await app.admin.rules({ all: true })).toEqual([]);
});

// util-linux's `script` gives the command a terminal.
test.runIf(process.platform === 'linux').for([
  ['y\n', 0, 1],
  ['\n', 1, 0],
  ['\x04', 1, 0],
])('on a terminal, drop asks first: the answer %j', async ([answer, code, rules], { app, project }) => {
  await site(app, project);
  const command = `"${process.execPath}" "${CLI}" drop worker_name=SearchWorker`;
  const terminal = spawn('script', ['-qec', command, '/dev/null'], { env: project.env });
  let output = '';
  terminal.stdout.on('data', (text) => {
    output += text;
  });
  await expect.poll(() => output).toMatch(/SearchWorker.*covers 0 jobs.*\[y\/N\]/s);
  terminal.stdin.write(answer);
  expect((await once(terminal, 'exit'))[0]).toBe(code);
  expect(await app.admin.rules()).toHaveLength(rules);
});
