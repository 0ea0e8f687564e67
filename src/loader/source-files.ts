import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { YardmasterError } from '../support/errors.js';
import { nearest } from '../support/suggest.js';

const SOURCE_FILE = /\.[cm]?[jt]sx?$/;
const NOT_THE_APP = /\.(test|spec|d)\.[cm]?[jt]sx?$|^(\.|(node_modules|tests?|specs?|__\w+__)$)/;

/** What `-r` names: one TypeScript or JavaScript file, or a folder of them less its tests. Never empty. */
export function sourceFiles(path: string): string[] {
  if (!existsSync(path)) {
    const guess = existsSync(join(dirname(path), '/')) && nearest(basename(path), readdirSync(dirname(path)));
    const fix = guess
      ? `Did you mean ${shown(join(dirname(path), guess))}?`
      : 'Name the file or folder that defines the app.';
    throw invalidApp(path, `does not exist. ${fix}`);
  }
  const files = filesAt(path);
  if (files.length === 0)
    throw invalidApp(path, 'is not a TypeScript or JavaScript file, or a folder with any.');
  return files;
}

function filesAt(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats && SOURCE_FILE.test(path) ? [path] : [];
  const names = readdirSync(path).filter((name) => !NOT_THE_APP.test(name));
  return names.sort().flatMap((name) => filesAt(join(path, name)));
}

export function invalidApp(path: string, problem: string): YardmasterError {
  return new YardmasterError('INVALID_APP', `${shown(path)} ${problem}`);
}

/** A path as the user would type it. */
export function shown(path: string): string {
  const near = relative(process.cwd(), path);
  return near.startsWith('..') ? path : near || '.';
}
