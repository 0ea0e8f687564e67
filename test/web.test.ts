import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { build } from 'esbuild';
import express from 'express';
import fc from 'fast-check';
import fastify from 'fastify';
import { Hono } from 'hono';
import { describe, expect, onTestFinished, vi } from 'vitest';
import { Fatal } from 'yardmaster';
import { dashboard } from 'yardmaster/web';
import { CLI } from './support/cli.js';
import { confirm, html, post, storedJob, test, unescaped } from './support/web.js';

const HOLD = 'rule?action=hold&selector=worker_name%3DWebhook&args=0.tenant%3Dacme';
const basic = (user, password) => ({ Authorization: `Basic ${btoa(`${user}:${password}`)}` });
const commandOn = (page) => unescaped(/<code class="command">(.*?)<\/code>/s.exec(page)[1]);

async function addDead(redis, count, fields = {}) {
  const jobs = Array.from({ length: count }, () => storedJob(fields));
  await redis.zadd('dead', ...jobs.flatMap((job) => [Date.now() / 1000, job]));
  return jobs.map((job) => JSON.parse(job).jid);
}

describe('mounting', () => {
  const HOSTS = {
    'plain Node': async (jobs) => jobs,
    Express: async (jobs) => express().use('/ops/jobs', jobs),
    'Express, after its body parser': async (jobs) =>
      express().use(express.urlencoded()).use('/ops/jobs', jobs),
    async Fastify(jobs) {
      const host = await fastify().register(jobs.fastify, { prefix: '/ops/jobs' });
      return (await host.ready()).routing;
    },
    async Hono(jobs) {
      const host = new Hono().all('/ops/jobs/*', (c) => jobs.fetch(c.req.raw));
      return getRequestListener(host.fetch, { overrideGlobalObjects: false });
    },
  };

  test.for(Object.keys(HOSTS))(
    'pages, assets and forms work under a path in %s',
    async (host, { app, serve }) => {
      app.worker({ name: 'Webhook' });
      const globals = [Request, Response];
      const root = await serve(
        await HOSTS[host](dashboard(app, { basePath: '/ops/jobs', auth: () => 'operator' })),
      );

      const first = await fetch(`${root}ops/jobs`);
      expect(first.url).toBe(`${root}ops/jobs/`);
      const assets = [...(await first.text()).matchAll(/"((?:main|icon)\.[^"]+)"/g)];
      expect(assets.length).toBeGreaterThan(2);
      for (const [, asset] of assets) expect((await fetch(first.url + asset)).status).toBe(200);

      const done = await confirm(first.url + HOLD, { reason: 'größe & more' });
      expect(done.headers.get('Location')).toMatch(/^\.\/\?done=\w+$/);
      expect(await app.admin.rules()).toMatchObject([
        { args: { '0.tenant': 'acme' }, reason: 'größe & more', by: 'operator' },
      ]);
      expect([Request, Response]).toEqual(globals);
    },
  );

  test('it survives a bundler', async ({ project }) => {
    project.write({
      'main.js': `
        import { Yardmaster } from 'yardmaster';
        import { dashboard } from 'yardmaster/web';
        const jobs = dashboard(new Yardmaster(), { auth: 'none' });
        for (const page of ['', 'main.js'])
          jobs.fetch(new Request('http://localhost/' + page)).then(async (reply) => console.log(await reply.text()));`,
    });
    const [entry, outfile] = [join(project.dir, 'main.js'), join(project.dir, 'bundle.cjs')];
    await build({
      entryPoints: [entry],
      outfile,
      bundle: true,
      minify: true,
      platform: 'node',
      logLevel: 'error',
    });
    rmSync(join(project.dir, 'node_modules'), { recursive: true });

    const { code, stdout } = await project.node([outfile]).exited;
    expect(code).toBe(0);
    expect(stdout).toContain('No jobs yet');
    expect(stdout).toContain('uplot');
  });
});

describe('who gets in', () => {
  test('mounted, it refuses to start without a choice of authentication', ({ app }) => {
    expect(() => dashboard(app)).toThrow(/needs authentication, and YARDMASTER_WEB_PASSWORD is not set/);
    expect(() => dashboard(app, { auth: false })).toThrow(/auth cannot be false/);
    expect(() => dashboard(app, { auth: 'none', readonly: true })).toThrow(/Did you mean "readOnly"/);
  });

  test('the password comes from the environment, and rules record the user name', async ({ app, serve }) => {
    vi.stubEnv('YARDMASTER_WEB_PASSWORD', 'open:sesame');
    onTestFinished(vi.unstubAllEnvs);
    app.worker({ name: 'Webhook' });
    const web = await serve(dashboard(app));

    for (const headers of [{}, basic('oncall', 'open'), basic('oncall', '')]) {
      expect((await fetch(web, { headers })).status).toBe(401);
      expect((await post(web + HOLD, {}, headers)).status).toBe(401);
    }
    await confirm(web + HOLD, {}, basic('oncall', 'open:sesame'));
    expect(await app.admin.rules()).toMatchObject([{ by: 'oncall' }]);
  });

  test("the host's function lets in only with a name or true", async ({ app, serve }) => {
    let verdict;
    const web = await serve(
      dashboard(app, { auth: async (_request, incoming) => incoming.url && verdict() }),
    );
    const statusFor = async (given) => {
      verdict = given;
      return (await fetch(web, { redirect: 'manual' })).status;
    };
    for (const refused of [false, undefined, null, '', {}]) expect(await statusFor(() => refused)).toBe(403);
    expect(await statusFor(() => true)).toBe(200);
    expect(await statusFor(() => Response.redirect(`${web}login`))).toBe(302);
    expect(await statusFor(() => Promise.reject(new Error('no session store')))).toBe(500);
  });

  test('`yardmaster web` needs only Redis, and answers only to loopback names', async ({ project }) => {
    const command = await project.yardmaster(['web', '--port', '0']).prints(/dashboard is at/);
    const [{ url }] = command.logs;
    const statusAs = (Host) =>
      new Promise((resolve) =>
        get(url, { headers: { Host } }, (reply) => resolve(reply.resume().statusCode)),
      );

    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
    expect(await statusAs('localhost:8080')).toBe(200);
    expect(await statusAs('localhost.rebound.example')).toBe(403);
    expect(await statusAs('127.0.0.1.rebound.example')).toBe(403);
    const second = await project.yardmaster(['web', '--port', new URL(url).port]).exited;
    expect(second).toMatchObject({ code: 1, stderr: expect.stringMatching(/EADDRINUSE.*--port/) });
    expect(await command.kill('SIGTERM')).toMatchObject({ code: 0, stderr: '' });
  });

  test('`yardmaster web` refuses to be reachable by others without a password', async ({ project }) => {
    for (const flags of [
      ['--host', '0.0.0.0'],
      ['--origin', 'https://ops.example.com'],
    ]) {
      const { code, stderr } = await project.yardmaster(['web', '--port', '0', ...flags]).exited;
      expect(code).toBe(1);
      expect(stderr).toMatch(/needs authentication.*--no-auth/);
    }
  });

  test('`yardmaster dev` serves it', async ({ project }) => {
    project.write({
      'app.js': `import { Yardmaster } from 'yardmaster';
        export const Greet = new Yardmaster().worker({ name: 'Greet', perform() {} });`,
    });
    const dev = await project.yardmaster(['dev', '-r', 'app.js', '--port', '0']).prints(/Serving/);
    expect(await html(`${dev.logs.find(({ url }) => url).url}workers`)).toContain('Greet');
    await dev.kill('SIGTERM');
  });
});

describe('what changes anything', () => {
  const DELETE_DEAD = 'all-jobs?action=delete&state=dead';

  test('no GET does, nor a post from another origin, a huge form, or a read-only dashboard', async ({
    app,
    redis,
    web,
    serve,
  }) => {
    app.worker({ name: 'Webhook' });
    const [jid] = await addDead(redis, 3);
    const { id } = await app.admin.hold({ selector: '*' });
    const readOnly = await serve(dashboard(app, { auth: 'none', readOnly: true }));
    const writes = async () => /rdb_changes_since_last_save:\d+/.exec(await redis.info('persistence'))[0];
    const before = await writes();

    for (const path of [
      HOLD,
      `${DELETE_DEAD}&confirm=delete`,
      `job?action=retry&job=${jid}`,
      `release?id=${id}`,
    ]) {
      expect((await fetch(web + path)).status).toBe(200);
      for (const headers of [
        { Origin: 'http://127.0.0.1:1' },
        { Origin: 'null', Referer: web },
        { Referer: 'http://127.0.0.1:1/page' },
        { 'Sec-Fetch-Site': 'same-site' },
      ])
        expect((await fetch(web + path, { method: 'POST', headers })).status).toBe(403);
      expect((await post(web + path, { reason: 'x'.repeat(70_000) })).status).toBe(413);
      expect((await post(readOnly + path)).status).toBe(403);
    }
    expect(await writes()).toBe(before);
    expect(await html(`${web}failures`)).toContain('all-jobs?');
    expect(await html(`${readOnly}failures`)).not.toContain('all-jobs?');
    expect((await fetch(web)).headers.get('Content-Security-Policy')).toMatch(
      /^default-src 'none'; script-src 'self'; style-src 'self';/,
    );
  });

  test('a script, which sends no Origin, can post a form', async ({ redis, web }) => {
    for (const headers of [{}, { Referer: web + DELETE_DEAD }]) {
      await addDead(redis, 3);
      const body = new URLSearchParams({ confirm: 'delete' });
      expect((await fetch(web + DELETE_DEAD, { method: 'POST', body, headers })).status).toBe(200);
      expect(await redis.zcard('dead')).toBe(0);
    }
  });

  test('deleting all matches states their number, and needs the word typed', async ({ redis, web }) => {
    await addDead(redis, 1234, { args: [{ tenant: 'acme' }] });
    await addDead(redis, 2, { args: [{ tenant: 'globex' }] });
    const url = `${web}${DELETE_DEAD}&args=0.tenant%3Dacme`;
    expect(await html(url)).toContain('Delete 1,234 jobs');

    expect((await confirm(url, { confirm: 'yes' })).status).toBe(400);
    expect((await post(`${web}all-jobs?action=delete&text=`, { confirm: 'delete' })).status).toBe(400);
    expect(await redis.zcard('dead')).toBe(1236);
    const next = (await confirm(url, { confirm: 'delete' })).headers.get('Location');
    await expect.poll(() => html(web + next)).toContain('Deleted 1,234 jobs.');
    expect(await redis.zcard('dead')).toBe(2);
  });

  test('a retry at a rate goes on after its request, and can be stopped', async ({ redis, web }) => {
    await addDead(redis, 5);
    const next = (await confirm(`${web}all-jobs?action=retry&state=dead`, { rate: '1/h' })).headers.get(
      'Location',
    );
    const [, stop] = /action="(stop\?id=\w+)"/.exec(await html(`${web}cron`));
    await post(web + stop);
    await expect.poll(() => html(web + next)).toContain('Retried 1 job before it was stopped.');
    expect(await redis.zcard('dead')).toBe(4);
  });

  test('a drop needs the word typed, and is never made for jobs that were not counted', async ({
    app,
    web,
  }) => {
    await app.worker({ name: 'Webhook' }).performBulk([[{ tenant: 'acme' }], [{ tenant: 'globex' }]]);
    const url = web + HOLD.replace('hold', 'drop');
    const page = await html(url);
    expect(page).toContain('Drop 1 job');
    expect((await confirm(url)).status).toBe(400);

    const action = unescaped(/class="confirmation" method="post" action="([^"]*)"/.exec(page)[1]);
    const widened = await post(web + action, { selector: '*', confirm: 'drop' });
    expect(await widened.text()).toContain('Drop 2 jobs');
    expect(await app.admin.rules()).toEqual([]);
    await confirm(url, { confirm: 'drop' });
    expect(await app.admin.rules()).toMatchObject([{ action: 'drop', args: { '0.tenant': 'acme' } }]);
  });

  test('one job, a cron entry, a batch and a process can each be acted on', async ({
    app,
    redis,
    web,
    project,
  }) => {
    const Part = app.worker({
      name: 'Part',
      perform(_job, n) {
        if (n === 2) throw new Fatal('no second part');
      },
    });
    const [, other] = await addDead(redis, 2);
    app.cron('nightly', { schedule: '0 3 * * *', job: Part.job(0) });
    await app.batch({
      jobs: [Part.job(1), Part.job(2), app.worker({ name: 'Elsewhere', queue: 'ruby' }).job()],
    });
    const server = await app.start();
    await expect.poll(() => app.admin.batches()).toMatchObject([{ failed: 1, succeeded: 1 }]);
    const [{ id }] = await app.admin.batches();
    await server.stop();

    expect(await html(`${web}batch?id=${id}`)).toContain('no second part');
    await confirm(`${web}all-jobs?action=retry&state=dead&batch=${id}`);
    await confirm(`${web}job?action=delete&job=${other}&in=dead`);
    expect(await redis.zcard('dead')).toBe(1);
    expect(await redis.queued('default')).toMatchObject([{ args: [2] }]);
    await confirm(`${web}cancel-batch?id=${id}`);
    expect(await app.admin.batch(id)).toMatchObject({ state: 'cancelled' });
    await confirm(`${web}cron-entry?action=pause&name=nightly`);
    expect(await html(`${web}cron`)).toMatch(/At 03:00.*paused/);

    project.write({
      'app.js':
        "import { Yardmaster } from 'yardmaster'; export const W = new Yardmaster({ lease: '1s' }).worker({ name: 'W', perform() {} });",
    });
    const running = await project.serve(['-r', 'app.js', '-q', 'alpha']);
    const [, stop] = /href="(process\?action=stop[^"]*)"/.exec(await html(`${web}processes`));
    await confirm(web + unescaped(stop));
    expect(await running.exited).toMatchObject({ code: 0 });
  });
});

describe('the command beside an action', () => {
  test('does the same, under the same prefix', async ({ newApp, serve, project }) => {
    const app = newApp({ prefix: 'shop:' });
    const tenant = `it's $(echo a) "b"`;
    await app.worker({ name: 'Webhook', perform() {} }).performIn('1h', { tenant });
    await (await app.start()).stop();
    const web = await serve(dashboard(app, { auth: 'none' }));
    const args = encodeURIComponent(`0.tenant=${tenant}`);
    const run = async (path, more = '') => {
      const script = `yardmaster() { "$NODE" "$CLI" "$@"; }; ${commandOn(await html(web + path))} ${more}`;
      execFileSync('bash', ['-c', script], {
        env: { ...project.env, NODE: process.execPath, CLI },
        stdio: 'pipe',
      });
    };

    await run(`rule?action=throttle&selector=*&args=${args}&rate=5/s&releaseRate=9/s&for=1h`);
    expect(await app.admin.rules()).toMatchObject([
      { args: { '0.tenant': tenant }, rate: { limit: 5 }, releaseRate: { limit: 9 } },
    ]);
    await run(`all-jobs?action=kill&state=scheduled&selector=urgency%3Dlow&args=${args}`, '--yes');
    expect((await app.admin.stats()).totals).toMatchObject({ scheduled: 0, dead: 1 });
  });

  test('gives a shell any text as one word', async ({ web }) => {
    const unit = fc.constantFrom(...`a '"\\$!;&|<>*?~#=(){}\`\n\r\t\x1b\u202eé😀`);
    const reasons = fc.sample(fc.string({ unit, minLength: 1 }), { seed: 7, numRuns: 60 });
    const pages = await Promise.all(
      reasons.map((reason) => html(`${web}${HOLD}&reason=${encodeURIComponent(reason)}`)),
    );
    const script = ['yardmaster() { printf "%s\\0" "$6"; }', ...pages.map(commandOn)].join('\n');
    expect(String(execFileSync('bash', ['-c', script])).split('\0')).toEqual([...reasons, '']);
    expect(pages.map(commandOn).join('')).not.toMatch(/\p{Cc}/u);
  });
});

test('a mistake in a filter is explained beside the form', async ({ web }) => {
  const page = await html(`${web}jobs?selector=urgncy%3Dhigh`);
  expect(unescaped(page)).toContain('Did you mean "urgency"?');
  expect(page).toContain('value="urgncy=high"');
  expect(await html(`${web}jobs?args=acme`)).toContain('must be PATH=VALUE');
  expect((await fetch(`${web}?period=1y`)).status).toBe(400);
});
