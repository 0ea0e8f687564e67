import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT, test } from './support/cli.js';

function startDemo(project) {
  const TMPDIR = join(project.dir, 'tmp');
  mkdirSync(TMPDIR);
  const leftovers = () => readdirSync(TMPDIR).filter((name) => name.startsWith('yardmaster'));
  return { demo: project.node([join(ROOT, 'scripts/demo.js')], { TMPDIR }), leftovers };
}

test("the demo runs every chapter, and leaves the shell's Redis alone", async ({ project, redis }) => {
  const { demo, leftovers } = startDemo(project);
  const { code, stdout, stderr } = await demo.exited;

  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  const lines = (pattern) => stdout.split('\n').filter((line) => pattern.test(line));
  expect(lines(/Welcome to your new shop/)).toHaveLength(2);
  expect(lines(/globex +DeliverWebhookWorker +Delivered/)).toHaveLength(7);
  expect(stdout).toMatch(/globex .* Got a 429/);
  expect(stdout).toMatch(/acme .* answered 500[\s\S]*acme .* Delivered order-8/);
  expect(stdout).toMatch(/globex .* Indexed 40 products[\s\S]*Requests: 40. Jobs: \d\./);
  expect(lines(/acme +FinishImportWorker +Imported 999 of 1000 parts/)).toHaveLength(1);
  expect(lines(/Shrank .* on thread [1-9]/)).toHaveLength(2);
  expect(stdout).toMatch(/\|.*@@@.*\| +\|.*@@@.*\|/);
  expect(stdout).toMatch(/globex .*"Your report: 7 orders, \$87.50"/);
  expect(await redis.dbsize()).toBe(0);
  expect(leftovers()).toEqual([]);
});

test('the demo ends at Ctrl-C', async ({ project }) => {
  const { demo, leftovers } = startDemo(project);
  await demo.prints(/Welcome to your new shop/);
  const dashboard = await fetch(`${demo.logs.find(({ url }) => url).url}workers`);
  expect(await dashboard.text()).toContain('DeliverWebhookWorker');
  expect(leftovers()).toHaveLength(1);
  process.kill(-demo.process.pid, 'SIGINT');

  expect(await demo.exited).toMatchObject({ code: 0, stderr: '' });
  expect(demo.stdout).not.toMatch(/That is the tour/);
  expect(leftovers()).toEqual([]);
});
