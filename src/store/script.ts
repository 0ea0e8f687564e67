import type { Redis } from 'ioredis';

/** A `.lua` file, as the build embeds it. */
export interface Script {
  source: string;
  sha: string;
  origins: { from: number; file: string; line: number }[];
}

export type Argument = string | number | Buffer;

/**
 * Scripts name their keys themselves, from the prefix that the first of these gives them. Neither key
 * ever exists, which makes a cluster hold every script back while the slot is half-way between two nodes.
 */
export function declaredKeys(prefix: string): string[] {
  return [`${prefix}yardmaster:`, `${prefix}yardmaster:slot`];
}

/** Strings in the reply are Buffers, since what is in Redis need not be UTF-8. */
export function runScript(redis: Redis, script: Script, keys: string[], args: Argument[]): Promise<unknown> {
  const send = (command: string, body: string) =>
    redis.callBuffer(command, [body, keys.length, ...keys, ...args]);
  const explain = (error: Error) => {
    error.message = locate(error.message, script);
    throw error;
  };
  return send('evalsha', script.sha).catch((error: Error) =>
    error.message.startsWith('NOSCRIPT') ? send('eval', script.source).catch(explain) : explain(error),
  );
}

/** Whether a script had started when it failed. Redis rolls nothing back. */
export function failedMidway(error: Error): boolean {
  return /\.lua:\d+/.test(error.message);
}

function locate(message: string, { origins }: Script): string {
  return message
    .replace(/ script: \w+, on /, ' at ')
    .replace(/@?user_script:(\d+)/g, (_match, digits: string) => {
      const origin = origins.findLast(({ from }) => from <= Number(digits));
      return `${origin?.file}:${Number(digits) - (origin?.from ?? 0) + (origin?.line ?? 0)}`;
    });
}
