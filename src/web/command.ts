// Commands to paste into a shell. They carry job data, which must stay data.
import type { Command } from './page.js';
import { type Query, texts } from './params.js';

/** Pasted as they are, these could end the line or disguise it. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\u2028\u2029]/u;

/** `{ arg: { '0.id': 7 }, yes: true }` gives `--arg 0.id=7 --yes`. */
export function command(verb: string, subject?: string, flags: Query = {}): Command {
  const options = Object.entries(flags).flatMap(([name, value]) =>
    value === true ? [`--${name}`] : texts(value).flatMap((text) => [`--${name}`, text]),
  );
  const rest = subject?.startsWith('-') ? [...options, '--', subject] : [...texts(subject), ...options];
  return { words: [...verb.split(' '), ...rest] };
}

export function adminCall(method: string, argument: string): Command {
  return { code: `await app.admin.${method}(${JSON.stringify(argument)})` };
}

/** Without the app's prefix, the command would act on another app's jobs. */
export function commandLine(command: Command, prefix: string): string {
  if ('code' in command) return command.code;
  const words = [...command.words];
  if (prefix) words.splice(words.includes('--') ? words.indexOf('--') : words.length, 0, '--prefix', prefix);
  return ['yardmaster', ...words.map(quoted)].join(' ');
}

function quoted(word: string): string {
  if (/^[\w./-][\w@%+=:,./-]*$/.test(word)) return word;
  if (!UNPRINTABLE.test(word)) return `'${word.replaceAll("'", String.raw`'\''`)}'`;
  const inHex = (text: string) => Buffer.from(text).toString('hex').replace(/../g, String.raw`\x$&`);
  return `$'${word.replace(/[^\w .=:-]/gu, inHex)}'`;
}
