import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, expect } from 'vitest';
import { test as base, html, storedJob } from './support/web.js';

const executablePath =
  process.env.CHROMIUM ??
  process.env.PATH.split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
    .find(existsSync);

const MISSING =
  'Chromium is not on the PATH. Install it, or name it in CHROMIUM, to test the dashboard in a browser.';
if (!executablePath && process.env.CI) throw new Error(MISSING);
if (!executablePath) process.stderr.write(`Skipped: ${MISSING}\n`);

const PHONE = { viewport: { width: 390, height: 844 } };
let browser;
afterAll(() => browser?.close());

const test = base
  .extend({
    /** Opens a page. A script's error, a dialog or a breach of the content security policy fails the test. */
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
    open: async ({}, use) => {
      browser ??= await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
      const [pages, faults] = [[], []];
      await use(async (url, options = {}) => {
        const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
        pages.push(page);
        page.on('pageerror', (error) => faults.push(error.message));
        page.on('dialog', (dialog) => faults.push(dialog.message()));
        page.on('console', (line) => /Content.Security/i.test(line.text()) && faults.push(line.text()));
        await page.goto(url);
        return page;
      });
      await Promise.all(pages.map((page) => page.close()));
      expect(faults).toEqual([]);
    },
  })
  .skipIf(!executablePath);

const click = (page, role, name) => page.getByRole(role, { name }).first().click();
const overflow = (page) => page.evaluate('document.documentElement.scrollWidth - innerWidth');

test("one tenant's flood is named at once and held in two clicks, and the password resets go out", async ({
  app,
  redis,
  web,
  open,
}) => {
  const done = { resets: 0, webhooks: 0 };
  const Webhook = app.worker({ name: 'Webhook', perform: () => void done.webhooks++ });
  const Reset = app.worker({
    name: 'PasswordReset',
    urgency: 'high',
    queue: 'default',
    perform: () => void done.resets++,
  });
  await redis.lpush(
    'queue:default',
    storedJob({ args: [{ tenant: 'acme' }], enqueued_at: Date.now() / 1000 - 252 }),
  );
  await Webhook.performBulk(Array.from({ length: 99_999 }, (_, id) => [{ tenant: 'acme', version: 2, id }]));
  await Reset.performBulk(Array.from({ length: 50 }, (_, user) => [user]));

  let page;
  for (const device of [{ ...PHONE, javaScriptEnabled: false }, PHONE, {}]) {
    for (const { id } of await app.admin.rules()) await app.admin.release(id);
    page = await open(web, device);
    expect(await page.locator('.verdict').innerText()).toMatch(
      /default is late: high urgency waits 4m.*, target 10s\.\s+\d+% of it is Webhook, tenant=acme.*PasswordReset/s,
    );
    await click(page, 'link', 'Hold');
    expect(await page.locator('.command').innerText()).toBe(
      'yardmaster hold worker_name=Webhook --arg 0.tenant=acme',
    );
    await click(page, 'button', /^Hold ~[\d,]+ jobs$/);
    await page.getByText('a hold is in force').waitFor();
    expect(await app.admin.rules()).toMatchObject([
      { action: 'hold', selector: 'worker_name=Webhook', args: { '0.tenant': 'acme' } },
    ]);
  }

  await page.mouse.move(0, 0);
  await app.start();
  await page.getByText('No queue is late.').waitFor();
  await page.getByText('100,000 jobs waiting').waitFor();
  await expect.poll(() => done).toEqual({ resets: 50, webhooks: 0 });

  await click(page, 'link', 'Release');
  await page.getByLabel('Rate').fill('20/s');
  await page.getByText(/^yardmaster release \w+ --rate 20\/s$/).waitFor();
  await click(page, 'button', 'Release 100,000 jobs');
  await page.getByText('leaving at 20/s').waitFor();
  await expect.poll(() => done.webhooks).toBeGreaterThan(0);
  await click(page, 'link', 'Pause');
  await click(page, 'button', /^Hold/);
  await page.getByRole('status').waitFor();
  expect(await app.admin.rules()).toMatchObject([{ state: 'live' }, { state: 'leaving' }]);

  await page.goto(web);
  await page.locator('.uplot canvas').first().waitFor();
});

test('markup, secrets, huge jobs and rubbish are text on every page, and fit a phone', async ({
  app,
  redis,
  web,
  open,
}) => {
  const markup = `"'></code><img id=planted src=x onerror=alert(1)><script>alert(2)</script>`;
  const args = [{ [markup]: markup, password: 'hunter2', link: 'javascript:alert(3)' }];
  const fields = {
    class: markup,
    queue: markup,
    args,
    error_class: markup,
    error_message: `${markup} token=hunter2`,
  };
  const [marked, huge] = [
    storedJob(fields),
    storedJob({ args: ['x'.repeat(2_000_000)], enqueued_at: 1e300 }),
  ];
  const entries = [marked, storedJob(fields), huge, `{"broken ${markup}`];
  await redis.sadd('queues', markup);
  await redis.lpush(`queue:${markup}`, ...entries);
  await redis.zadd('dead', ...entries.flatMap((entry) => [1, entry]));
  const Webhook = app.worker({
    name: 'Webhook',
    concurrency: { limit: 1, key: () => markup },
    perform: (job) => new Promise((end) => job.signal.addEventListener('abort', end)),
  });
  app.cron('nightly', { schedule: '@daily', job: Webhook.job() });
  await app.batch({ description: markup, jobs: [Webhook.job(...args), Webhook.job(...args)] });
  const rule = await app.admin.hold({ selector: '*', args: { '0.a': markup }, reason: markup, by: markup });
  await app.start({ queues: ['default'] });
  await expect.poll(() => html(`${web}processes`)).toContain('planted');
  const [{ id }] = await app.admin.batches();

  const name = encodeURIComponent(markup);
  const drawers = (await app.admin.jobs({ state: 'dead' })).jobs.map(({ jid }) => `jobs?job=${jid}`);
  const page = await open(web, PHONE);
  for (const path of [
    ...['', 'workers', 'jobs', 'failures', 'rules', 'limits', 'cron', 'batches', 'processes', ...drawers],
    ...[
      `queue?name=${name}`,
      `worker?name=${name}`,
      `jobs?text=${name}`,
      `batch?id=${id}`,
      `release?id=${rule.id}`,
    ],
    ...[
      `rule?selector=*&reason=${name}`,
      `all-jobs?action=delete&worker=${name}`,
      `job?action=kill&job=${JSON.parse(marked).jid}`,
    ],
  ]) {
    const source = await (await page.goto(web + path)).text();
    expect(await page.locator('#content').count(), path).toBe(1);
    expect(await page.locator('#planted, body script, [href^="javascript"]').count(), path).toBe(0);
    expect(await page.locator('main').innerText(), path).toContain(markup);
    expect(await page.locator('.problem').count(), path).toBe(0);
    expect(source, path).not.toContain('hunter2');
    expect(source.length, path).toBeLessThan(100_000);
    expect(await overflow(page), path).toBe(0);
  }
});

test('the menu works on a phone without scripts, and a chosen theme is kept', async ({ web, open }) => {
  const phone = await open(web, { ...PHONE, javaScriptEnabled: false });
  await click(phone, 'button', 'Menu');
  await click(phone, 'link', 'Failures');
  await phone.getByText('No job is retrying or dead.').waitFor();

  const page = await open(web, { colorScheme: 'dark' });
  const ground = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  expect(await ground()).toBe('rgb(16, 20, 24)');
  await click(page, 'button', 'Theme');
  await page.reload();
  expect(await ground()).toBe('rgb(247, 248, 250)');
});

test("a form on another local origin's page is refused", async ({ redis, web, serve, open }) => {
  await redis.zadd('dead', 1, storedJob());
  const form = `<form method="post" action="${web}all-jobs?action=retry&state=dead"><button>Go</button></form>`;
  const page = await open(
    await serve((_request, response) => response.setHeader('Content-Type', 'text/html').end(form)),
  );
  await click(page, 'button', 'Go');
  await page.getByText("Only the dashboard's own pages may post").waitFor();
  expect(await redis.zcard('dead')).toBe(1);
});

test("a customer's job is found and opened from the keyboard, behind many others", async ({
  app,
  web,
  open,
}) => {
  const Webhook = app.worker({ name: 'Webhook' });
  await Webhook.performBulk(Array.from({ length: 60_000 }, (_, id) => [{ id }]));
  await app.withContext({ requestId: 'req-17' }, () => Webhook.performAsync({ tenant: 'globex' }));
  const page = await open(`${web}cron`);

  await page.keyboard.press('/');
  await page.locator('input[name=text]:focus').fill('req-17');
  await page.keyboard.press('Enter');
  await page.getByText('tenant=globex').waitFor();
  await page.keyboard.press('j');
  await page.keyboard.press('Enter');
  await page.getByText('It is number 60,001 of 60,001 in queue default.').waitFor();
  await page.waitForLoadState();
  await page.keyboard.press('Escape');
  await page.locator('.drawer').waitFor({ state: 'detached' });
});

test('rows stay put under the pointer, and when Redis is lost the last figures stay, dimmed', async ({
  app,
  redisServer,
  web,
  open,
}) => {
  const Webhook = app.worker({ name: 'Webhook' });
  await Webhook.performAsync();
  const page = await open(web);
  const queued = page.locator('#queues td[data-label=Queued]');
  await queued.hover();
  await Webhook.performBulk(Array(41).fill([]));
  await page.getByText('Paused').waitFor();
  expect(await queued.innerText()).toBe('1');
  await page.mouse.move(0, 0);
  await expect.poll(() => queued.innerText()).toBe('42');

  await redisServer.stop();
  const [plain, unseen] = await Promise.all([open(web, { javaScriptEnabled: false }), html(`${web}workers`)]);
  for (const each of [page, plain]) {
    await each.locator('body.stale').waitFor();
    expect(await each.getByRole('alert').innerText()).toMatch(/Redis.*The data below is [\d.]+s old/s);
    expect(await each.locator('#counts').innerText()).toContain('42 queued');
  }
  expect(unseen).toContain('There is no earlier data to show.');
  expect(unseen).not.toContain('queued');
});
