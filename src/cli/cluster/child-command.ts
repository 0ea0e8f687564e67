import type { ServerFlags } from '../flags.js';
import type { Group } from './groups.js';

/** Says how to start a child, each time that one is needed. */
export type Command = () => { words: readonly string[]; cwd: string; env: NodeJS.ProcessEnv };

const PASSED_ON = {
  require: '-r',
  concurrency: '-c',
  timeout: '-t',
  config: '-C',
  environment: '-e',
  tag: '-g',
  verbose: '-v',
  redis: '--redis',
  prefix: '--prefix',
  json: '--json',
} satisfies Partial<Record<keyof ServerFlags, string>>;

/** The program and its arguments, with paths as they were typed. */
export function childCommand(group: Group, flags: ServerFlags): string[] {
  const passed = Object.entries(PASSED_ON).flatMap(([name, flag]) => {
    const value = flags[name as keyof typeof PASSED_ON];
    return typeof value === 'string' ? [flag, value] : value ? [flag] : [];
  });
  // Even a weight of 1 is written, as the order would be strict without any.
  const queues = [...group].flatMap(([name, weight]) => ['-q', `${name},${weight}`]);
  return [
    process.execPath,
    ...process.execArgv,
    process.argv[1] as string,
    'run',
    ...passed,
    '--confine',
    ...queues,
  ];
}

export function withoutPassword(flags: ServerFlags): ServerFlags {
  const url = flags.redis ? new URL(flags.redis.trim()) : undefined;
  if (!url?.password) return flags;
  url.password = '***';
  return { ...flags, redis: url.href };
}
