import { isAbsolute, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { YardmasterError } from '../support/errors.js';
import { toError } from '../support/thrown.js';
import { shown } from './source-files.js';

const OUR_CODE = fileURLToPath(new URL('..', import.meta.url));
/** A stack frame, the last line of a syntax error, or a line of Node's "Require stack". */
const POSITION = /^\s*(?:at (?:async )?(?:.*? \()?|- )?((?:file:|\/|\w:\\).*?)(?::(\d+):\d+\)?)?$/gm;

interface Position {
  file: string;
  line?: string;
}

/** The app threw while it was loading. This says where in the user's own code, in place of a stack. */
export class LoadError extends YardmasterError {
  readonly file: string;

  constructor(error: Error, entry: string) {
    const { file, line } = positionOf(error) ?? { file: entry };
    const kind = ['Error', 'YardmasterError'].includes(error.name) ? '' : `${error.name}: `;
    const [problem = ''] = error.message.split(/\s*\n(?:Require stack:| (?=\/|\w:\\))/);
    super('INVALID_APP', `${shown(file)}${line ? `:${line}` : ''}: ${kind}${problem}`, { cause: error });
    this.file = file;
  }
}

/**
 * When a JavaScript module throws, jiti compiles it and runs it again, and the second run stops early, at a
 * worker that the first had defined. Node remembers the first error, and gives it to whoever imports the module.
 */
export async function firstError(thrown: unknown): Promise<Error> {
  const error = toError(thrown);
  const file = codeOf(error) === 'DUPLICATE_WORKER' && positionOf(error)?.file;
  if (!file || !/\.m?js$/.test(file)) return error;
  const first: Error = await import(pathToFileURL(file).href).then(() => error, toError);
  // Node's own complaints only mean that the module does need compiling.
  return codeOf(first).startsWith('ERR_') ? error : first;
}

export function isUsersFile(file: string): boolean {
  return isAbsolute(file) && !file.startsWith(OUR_CODE) && !file.includes(`${sep}node_modules${sep}`);
}

export function toPath(pathOrUrl: string): string {
  return pathOrUrl.startsWith('file:') ? fileURLToPath(pathOrUrl) : pathOrUrl;
}

function positionOf({ stack = '' }: Error): Position | undefined {
  const positions = Array.from(stack.matchAll(POSITION), ([, file = '', line]) => ({
    file: toPath(file),
    line,
  }));
  return positions.find(({ file }) => isUsersFile(file));
}

function codeOf(error: NodeJS.ErrnoException): string {
  return String(error.code);
}
