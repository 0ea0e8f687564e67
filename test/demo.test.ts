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

test("the demo takes every order to its end, and leaves the shell's Redis alone", async ({
  project,
  redis,
}) => {
  const { demo, leftovers } = startDemo(project);
  const { code, stdout, stderr } = await demo.exited;

  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toMatch(/The payment provider timed out/);
  expect(stdout.match(/(?<=^Order .*: )\w+/gm)).toEqual(['complete', 'complete', 'declined', 'complete']);
  expect(await redis.dbsize()).toBe(0);
  expect(leftovers()).toEqual([]);
});

test('the demo ends at Ctrl-C', async ({ project }) => {
  const { demo, leftovers } = startDemo(project);
  await demo.prints(/Charged order/);
  expect(leftovers()).toHaveLength(1);
  process.kill(-demo.process.pid, 'SIGINT');

  expect(await demo.exited).toMatchObject({ code: 0, stderr: '' });
  expect(demo.stdout).not.toMatch(/^Order /m);
  expect(leftovers()).toEqual([]);
});
