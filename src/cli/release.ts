// A deploy points a link, such as /srv/app/current, at a new folder. A process keeps the folder that it started in,
// and can tell which link that was only from the paths that it was given.
import { lstatSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, sep } from 'node:path';
import type { ServerFlags } from './flags.js';

interface Link {
  readonly path: string;
  readonly target: string;
}

/** Rewrites the paths in a text so that they name one release, wherever the link leads later. */
export type Release = (text: string) => string;

/** Call it at start-up. The function that it returns gives the release that is current when it is called. */
export function followReleases({ require, config }: ServerFlags): () => Release {
  const { PWD, YARDMASTER_CONFIG } = process.env;
  const aroundCwd = [PWD, process.argv[1], require, config, YARDMASTER_CONFIG]
    .flatMap(linksIn)
    .filter(({ target }) => (process.cwd() + sep).startsWith(target + sep))
    .sort((a, b) => b.target.length - a.target.length);
  const [link] = [...aroundCwd, ...linksIn(require && dirname(require))];
  if (!link) return () => (text) => text;

  const folders = [link.path, link.target].map((path) => path.replace(/[^\w/]/g, '\\$&')).join('|');
  const pattern = new RegExp(String.raw`(?<=^|[\s=:"]|file://)(?:${folders})(?=$|[\\/:])`, 'g');
  return () => {
    const folder = realPath(link.path);
    return (text) => text.replace(pattern, () => folder);
  };
}

/** A path that leads nowhere stays as it is, for whoever opens it to report. */
export function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}

/** The innermost comes first. */
function linksIn(path = ''): Link[] {
  if (!isAbsolute(path) || dirname(path) === path) return [];
  const target = realPath(path);
  const isLink = target !== path && lstatSync(path).isSymbolicLink();
  return [...(isLink ? [{ path, target }] : []), ...linksIn(dirname(path))];
}
