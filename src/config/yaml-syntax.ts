// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the messages show the file's syntax for variables
// Explains mistakes in YAML by their likely cause. No message quotes a line, which may hold a password.
import type { ErrorCode, YAMLError } from 'yaml';

export const ERB = 'ERB (<% %>) is not run. Write ${NAME} or ${NAME:-default} for an environment variable.';
export const STAR = 'an unquoted * starts a YAML alias. Put the value in quotes: "*".';
export const BANG = 'an unquoted ! starts a YAML tag. Put the value in quotes, and negate a term with "!=".';

const BY_CODE: Partial<Record<ErrorCode, string>> = {
  BAD_ALIAS: STAR,
  MULTIPLE_DOCS: 'a second YAML document starts here. Remove the "---".',
  TAB_AS_INDENT: 'this line is indented with a tab. YAML takes only spaces.',
  TAG_RESOLVE_FAILED: BANG,
};

const BY_TEXT: readonly (readonly [RegExp, string])[] = [
  [/^[^#]*\u00a0/, 'this line has a no-break space, as copied from a web page. Type a plain one.'],
  [/^[^#]*<%/, ERB],
  [/^[^#]*[[{,]\s*\$\{/, 'inside [ ] or { }, a variable needs quotes: "${NAME}".'],
];

/** `line` is where the parser gave up, counted from 1. */
export function explainSyntax(
  error: YAMLError,
  source: string,
  line: number,
): [line: number, problem: string] {
  const lines = source.split('\n');
  // A line of nothing but ERB upsets the parser at some other line.
  const erb = lines.findIndex((text) => text.trimStart().startsWith('<%'));
  if (erb >= 0) return [erb + 1, ERB];
  const cause = BY_CODE[error.code] ?? BY_TEXT.find(([pattern]) => pattern.test(lines[line - 1] ?? ''))?.[1];
  const complaint = error.message.replace(/(: |").*/s, '').trim();
  return [
    line,
    cause ?? `this is not valid YAML (${complaint}). Check the indentation, brackets and quotes.`,
  ];
}
