import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'vitest';
import { runChaos } from '../../chaos/harness.js';
import { ROOT } from '../support/cli.js';

const TIMEOUT = 180_000;
const SHORT_RUN = { seed: 1, minutes: 0.05, rate: 500 };

test(
  'the guarantees hold through every kind of fault at once',
  async ({ expect, signal }) => {
    const { violations, figures } = await runChaos({ ...SHORT_RUN, signal });

    expect(violations).toEqual([]);
    expect(figures.acknowledged).toBeGreaterThan(500);
    expect(figures.runs).toBeGreaterThan(figures.acknowledged);
  },
  TIMEOUT,
);

const SABOTAGE = {
  'recovery drops jobs': {
    script: 'server/lua/recover',
    edit: ['ipairs(step.moves)', 'ipairs({})'],
    faults: ['kill', 'deploy'],
    finding: /was lost/,
  },
  'turns are not numbered': {
    script: 'server/lua/turn',
    edit: ['local last_number = ', 'local last_number = turn.previous or '],
    faults: ['lost-replies'],
    finding: /was lost/,
  },
  'enqueues leave no receipt': {
    script: 'client/enqueue',
    edit: ['local last_call, last_reply = ', 'local last_call, last_reply, _ = nil, nil, '],
    faults: ['lost-replies'],
    finding: /ran again without a permitted cause/,
  },
};

test.concurrent.for(Object.entries(SABOTAGE))(
  'the chaos run fails when %s',
  { timeout: TIMEOUT },
  async ([, { script, edit, faults, finding }], { expect, signal, onTestFinished }) => {
    const copy = mkdtempSync(join(tmpdir(), 'yardmaster-sabotaged-'));
    const remove = (folder) => onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
    remove(copy);
    for (const name of ['dist', 'package.json'])
      cpSync(join(ROOT, name), join(copy, name), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
    const file = join(copy, `dist/${script}.lua.js`);
    const source = readFileSync(file, 'utf8');
    expect(source).toContain(edit[0]);
    writeFileSync(file, source.replace(...edit));

    const dist = join(copy, 'dist');
    const { violations, folder } = await runChaos({ ...SHORT_RUN, faults, dist, signal });

    remove(folder);
    expect(violations).toContainEqual(expect.stringMatching(finding));
  },
);
