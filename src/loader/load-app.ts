import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { createJiti } from 'jiti';
import type { Yardmaster } from '../app.js';
import { APP } from '../client/worker.js';
import { YardmasterError } from '../support/errors.js';
import { nearest } from '../support/suggest.js';

const SOURCE_FILE = /\.[cm]?[jt]sx?$/;
const NOT_THE_APP = /\.(test|spec|d)\.[cm]?[jt]sx?$|^(\.|(node_modules|tests?|specs?|__\w+__)$)/;

/** Loads a TypeScript or JavaScript file, or a folder of them less its tests, and finds the app that it exports. */
export async function loadApp(path: string): Promise<Yardmaster> {
  const files = sourceFiles(path);
  const jiti = createJiti(files[0] as string, { tsconfigPaths: true, jsx: true, interopDefault: false });
  const apps = new Set<Yardmaster>();
  for (const file of files) for (const app of appsIn(await jiti.import(file))) apps.add(app);

  const [app, another] = apps;
  if (!app) throw invalid(path, 'exports no app and no worker. Write: export const app = new Yardmaster().');
  if (another)
    throw invalid(path, `exports ${apps.size} apps. Name a file that exports only the one to run.`);
  return app;
}

function sourceFiles(path: string): string[] {
  if (!existsSync(path)) {
    const guess = existsSync(dirname(path)) && nearest(basename(path), readdirSync(dirname(path)));
    const fix = guess
      ? `Did you mean ${shown(join(dirname(path), guess))}?`
      : 'Name the file or folder that defines the app.';
    throw invalid(path, `does not exist. ${fix}`);
  }
  const files = statSync(path).isDirectory()
    ? filesUnder(path)
    : [path].filter((file) => SOURCE_FILE.test(file));
  if (files.length === 0)
    throw invalid(path, 'is not a TypeScript or JavaScript file, or a folder with any.');
  return files;
}

function filesUnder(folder: string): string[] {
  const names = readdirSync(folder).filter((name) => !NOT_THE_APP.test(name));
  return names.sort().flatMap((name) => {
    const path = join(folder, name);
    return statSync(path).isDirectory() ? filesUnder(path) : SOURCE_FILE.test(name) ? [path] : [];
  });
}

/** A CommonJS module's exports may be the app itself, or hold it one level down, under `default`. */
function appsIn(module: unknown): Yardmaster[] {
  const exported = [module, ...Object.values(module ?? {})];
  const inner = Object.values((module as { default?: object } | undefined)?.default ?? {});
  return [...exported, ...inner].flatMap(
    (value) => (value as { [APP]?: Yardmaster } | undefined)?.[APP] ?? [],
  );
}

function invalid(path: string, problem: string): YardmasterError {
  return new YardmasterError('INVALID_APP', `${shown(path)} ${problem}`);
}

function shown(path: string): string {
  const near = relative(process.cwd(), path);
  return near.startsWith('..') ? path : near || '.';
}
