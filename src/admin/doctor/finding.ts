export type Check =
  | 'connection'
  | 'version'
  | 'eviction'
  | 'persistence'
  | 'memory'
  | 'keys'
  | 'servers'
  | 'queues'
  | 'workers'
  | 'routing'
  | 'rules'
  | 'sidekiq';

/** The outcome of one of the doctor's checks. */
export interface Finding {
  /** What was checked. Alert on this and `level`, since the wording of `message` may change. */
  readonly check: Check;
  /** A `problem` loses or strands jobs, and a `warning` may. `unknown` is for what Redis would not tell. */
  readonly level: 'ok' | 'unknown' | 'warning' | 'problem';
  /** What was found, in a sentence for people. */
  readonly message: string;
  /** What to do about it. Null if all is well. */
  readonly fix: string | null;
}

export function ok(check: Check, message: string): Finding {
  return { check, level: 'ok', message, fix: null };
}

function atLevel(level: Finding['level']): (check: Check, message: string, fix: string) => Finding {
  return (check, message, fix) => ({ check, level, message, fix });
}

export const unknown = atLevel('unknown');
export const warning = atLevel('warning');
export const problem = atLevel('problem');
