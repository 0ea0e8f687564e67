const MEGABYTE = 2 ** 20;
const GIGABYTE = 2 ** 30;

/** For people: `1.5 MB`, `12.0 GB`. */
export function formatBytes(bytes: number): string {
  return bytes < GIGABYTE ? `${(bytes / MEGABYTE).toFixed(1)} MB` : `${(bytes / GIGABYTE).toFixed(1)} GB`;
}
