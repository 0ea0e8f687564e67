import { type Fields, maskLine } from './log-fields.js';
import { isRecord, type Reader } from './options.js';
import { isError } from './thrown.js';

export const LEVELS = ['debug', 'info', 'warn', 'error'] as const;

export type Level = (typeof LEVELS)[number];
export type { Fields };

/** Where log lines go. pino and `console` fit as they are. */
export type Logger = Record<Level, (fields: Fields, message: string) => void> & {
  /** Spares the lines of a level that is off the cost of masking. */
  isLevelEnabled?(level: Level): boolean;
};

type Entry = [message: string, fields?: object] | [fields: object, message?: string];

export const logger: Reader<Logger | false> = (value, place) =>
  value === false || (isRecord(value) && LEVELS.every((level) => typeof value[level] === 'function'))
    ? (value as Logger | false)
    : place.expected('a logger with debug, info, warn and error methods, such as pino, or false', value);

/** Writes to the app's logger, with secrets masked and bulk cut. Each method takes a message and fields, in either order. */
export class Log {
  readonly #logger: Logger | false;
  readonly #fields: Fields;

  /** @internal */
  constructor(logger: Logger | false, fields: Fields = {}) {
    this.#logger = logger;
    this.#fields = fields;
  }

  /** A log that adds `fields` to every line. */
  child(fields: Fields): Log {
    return new Log(this.#logger, { ...this.#fields, ...fields });
  }

  /** Shown with `-v`. */
  debug(...entry: Entry): void {
    this.#write('debug', entry);
  }

  /** Shown by default, as are `warn` and `error`. */
  info(...entry: Entry): void {
    this.#write('info', entry);
  }

  /** For what may need a look. A job's failure is logged at this level for you. */
  warn(...entry: Entry): void {
    this.#write('warn', entry);
  }

  /** For what needs a look. It only logs: to fail the job, throw. */
  error(...entry: Entry): void {
    this.#write('error', entry);
  }

  #write(level: Level, [first, second]: Entry): void {
    if (!this.#logger) return;
    const [message, given] = typeof first === 'string' ? [first, second] : [second, first];
    try {
      if (this.#logger.isLevelEnabled?.(level) === false) return;
      const text = String(message ?? (isError(given) ? given.message : ''));
      const written: unknown = this.#logger[level](...this.#line(given, text));
      if (written) Promise.resolve(written).catch(() => {});
    } catch {
      // A broken logger must not fail a job or stop a server, and there is nowhere left to report it.
    }
  }

  #line(given: unknown, message: string): [Fields, string] {
    try {
      return maskLine({ ...this.#fields, ...toFields(given) }, message);
    } catch (fieldsError) {
      return maskLine({ ...this.#fields, fieldsError }, message);
    }
  }
}

function toFields(given: unknown): Fields {
  if (given === undefined) return {};
  if (isError(given)) return { error: given };
  return isRecord(given) ? given : { value: given };
}
