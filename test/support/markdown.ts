import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './cli.js';

const BLOCK = /^```ts( no-run)?\n(.*?)^```$|^<!-- setup\s(.*?)-->/gms;
const FILE_NAME = /^\/\/ ([\w./-]+\.ts)\n/;
const IMPORT = /^import [^;]*;\n/gm;
const DEFINES_APP = /^(export )?const app\b/m;

/** The Markdown pages in these folders of the repository, as `{ path, text }`. */
export function pagesIn(...folders) {
  return folders
    .flatMap((folder) => readdirSync(join(ROOT, folder)).map((name) => join(folder, name)))
    .filter((path) => path.endsWith('.md'))
    .map((path) => ({ path, text: readFileSync(join(ROOT, path), 'utf8') }));
}

/** A page's TypeScript as files, by name. CONTRIBUTING.md gives the rules. */
export function exampleFiles(text) {
  const files = new Map();
  let module = 1;
  for (const [, isNotRun, shown, hidden] of text.matchAll(BLOCK)) {
    const code = shown ?? `${hidden.trim()}\n`;
    const body = code.replace(IMPORT, '');
    const named = FILE_NAME.exec(code)?.[1];
    const hasApp = DEFINES_APP.test(files.get(`example-${module}.ts`)?.body ?? '');
    if (!named && !isNotRun && hasApp && DEFINES_APP.test(body)) module++;

    const name = named ?? `example-${module}.ts`;
    const file = files.get(name) ?? { imports: [], body: '' };
    file.imports.push(...(code.match(IMPORT) ?? []).flatMap(oneNameEach));
    file.body += isNotRun
      ? `if (false as boolean) {\n${body.replace(/^export /gm, '').replace(/^/gm, '  ')}}\n`
      : body;
    files.set(name, file);
  }
  return new Map(Array.from(files, ([name, file]) => [name, assemble(name, file)]));
}

function assemble(name, { imports, body }) {
  const implied = name.startsWith('example-') ? ["import { Yardmaster } from 'yardmaster';\n"] : [];
  return [...new Set([...implied, ...imports]), body].join('');
}

/** So that two blocks can import the same name. */
function oneNameEach(statement) {
  const [, names, source] = /^import \{(.*)\} from (.*)$/s.exec(statement) ?? [];
  return names?.match(/\w[\w ]*\w|\w/g).map((name) => `import { ${name} } from ${source}`) ?? [statement];
}

export function relativeLinks(text) {
  const links = withoutBlocks(text)
    .replace(/`[^`\n]*`/g, '')
    .matchAll(/\]\(([^)\s]+)\)/g);
  return Array.from(links, (link) => link[1]).filter((link) => !/^[a-z]+:/.test(link));
}

/** The anchors that GitHub gives a page's headings. */
export function anchors(text) {
  return Array.from(withoutBlocks(text).matchAll(/^#+ (.*)$/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function withoutBlocks(text) {
  return text.replace(/^```.*?^```$/gms, '');
}
