import { spawnSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect } from 'vitest';
import { ROOT, test } from './support/cli.js';
import { anchors, exampleFiles, pagesIn, relativeLinks } from './support/markdown.js';

const pages = pagesIn('.', 'docs', 'examples/demo', 'examples/transactions');
const examples = pages
  .map(({ path, text }) => ({ path, files: exampleFiles(text) }))
  .filter(({ files }) => files.size > 0);

let folder;
let compilerErrors;

/** Compiles every page's examples at once, in a project that has this package and its dependencies. */
beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), 'yardmaster-docs-'));
  const write = (name, text) => {
    mkdirSync(dirname(join(folder, 'pages', name)), { recursive: true });
    writeFileSync(join(folder, 'pages', name), text);
  };
  const compilerOptions = { strict: true, module: 'node20', types: ['node'], skipLibCheck: true };
  write('tsconfig.json', JSON.stringify({ compilerOptions }));
  write('package.json', '{ "type": "module" }');
  for (const { path, files } of examples) for (const [name, code] of files) write(join(path, name), code);
  mkdirSync(join(folder, 'pages/node_modules'));
  symlinkSync(ROOT, join(folder, 'pages/node_modules/yardmaster'));
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));

  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
  const { stdout } = spawnSync(process.execPath, [tsc], { cwd: join(folder, 'pages'), encoding: 'utf8' });
  compilerErrors = stdout.split(/\n(?=\S)/).filter(Boolean);
});

afterAll(() => rmSync(folder, { recursive: true }));

describe.each(examples.map(({ path, files }) => [path, files]))('the examples of %s', (path, files) => {
  const listing = Array.from(files, ([name, code]) => `--- ${name}\n${code}`).join('\n');

  test('have the right types', () => {
    const elsewhere = examples.filter((other) => other.path !== path);
    const errors = compilerErrors.filter((error) => !elsewhere.some((other) => error.startsWith(other.path)));
    expect(errors, listing).toEqual([]);
  });

  test('run, and end by themselves', async ({ project }) => {
    for (const name of files.keys()) {
      const { code, stderr } = await project.node([join(folder, 'pages', path, name.replace(/ts$/, 'js'))])
        .exited;
      expect(code, `${name} failed:\n${stderr}\n${listing}`).toBe(0);
    }
  });
});

describe.each(pages.map(({ path, text }) => [path, text]))('the links of %s', (path, text) => {
  test('all lead somewhere', () => {
    const broken = relativeLinks(text).filter((link) => {
      const [file, anchor] = link.split('#');
      const target = file ? join(ROOT, dirname(path), file) : join(ROOT, path);
      return !existsSync(target) || (anchor && !anchors(readFileSync(target, 'utf8')).includes(anchor));
    });
    expect(broken).toEqual([]);
  });
});
