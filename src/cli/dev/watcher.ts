import { readdirSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { readFlags } from '../../config/flags.js';
import { sourceFiles } from '../../loader/source-files.js';

const PROJECT_FILES = ['package.json', 'tsconfig.json', '.env'];
const SETTINGS_FILE = /\.(json|ya?ml)$/;

/**
 * Watches the files that the app is made of, so that logs and whatever else jobs write cause no restart. It compares
 * their `stat`, which survives a save by rename or a replaced folder, and works on mounts that give no events.
 */
export class Watcher {
  readonly #files = new Set(
    [...PROJECT_FILES, readFlags().configFile ?? []].flat().map((file) => resolve(file)),
  );
  #versions = new Map<string, string>();
  #folders: string[] = [];

  constructor(private readonly appPath: string) {}

  /** Takes the present state as unchanged. Files of earlier runs stay, as a run that fails never reaches them all. */
  reset(): void {
    this.#folders = [];
    this.#versions = new Map();
    this.#remember(this.#candidates());
  }

  add(files: string[]): void {
    for (const file of files) this.#files.add(file);
    this.#remember(files);
  }

  /** After a failure, the cure may be a file that the app has not loaded yet, or that does not exist yet. */
  widen(): void {
    const known = new Set(this.#candidates());
    this.#folders = [...new Set([...this.#files, this.appPath].map((file) => dirname(file)))];
    this.#remember(this.#candidates().filter((file) => !known.has(file)));
  }

  firstChange(): string | undefined {
    const files = new Set([...this.#versions.keys(), ...this.#candidates()]);
    return [...files].find((file) => this.#versions.get(file) !== versionOf(file));
  }

  #remember(files: string[]): void {
    for (const file of files) if (!this.#versions.has(file)) this.#versions.set(file, versionOf(file));
  }

  #candidates(): string[] {
    const sources = [this.appPath, ...this.#folders].flatMap((path) =>
      unlessGone(() => sourceFiles(path), []),
    );
    return [...this.#files, ...sources, ...this.#folders.flatMap(settingsFiles)];
  }
}

function settingsFiles(folder: string): string[] {
  const names = unlessGone(() => readdirSync(folder), []);
  return names.filter((name) => SETTINGS_FILE.test(name)).map((name) => resolve(folder, name));
}

function versionOf(file: string): string {
  return unlessGone(() => {
    const { ino, size, mtimeMs } = statSync(file);
    return `${ino} ${size} ${mtimeMs}`;
  }, 'gone');
}

/** Files come and go while an editor saves, or git switches branch. */
function unlessGone<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch {
    return otherwise;
  }
}
