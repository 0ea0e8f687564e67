import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { ROOT } from './support/cli.js';

test('the compiler accepts and refuses what test/types says it does', () => {
  const tsc = ['node_modules/typescript/bin/tsc', '--project', 'test/types'];
  const { status, stdout } = spawnSync(process.execPath, tsc, { cwd: ROOT, encoding: 'utf8' });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});
