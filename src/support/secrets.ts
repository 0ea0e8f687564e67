// What counts as a secret: which names hold one, and where one is inside a text.

export const MASK = '[masked]';

/** These count anywhere in a name. */
const WORDS =
  'pass(?:w(?:or)?d|phrase|code)|pwd|secret|token|authorization|credential|cookie|' +
  '(?:api|access|private|signing|encryption)[-_ ]?key';
/** These count only as a name's last word: `smtpPass`, but not `bypass` or `passCount`. */
const SHORT_WORDS = 'pass|pw|auth|pin|t?otp|jwt|cv[cv]|psk|sig|signature|bearer';

const HAS_WORD = new RegExp(WORDS, 'i');
const ENDS_IN_WORD = new RegExp(`(?:${WORDS})$`, 'i');
const ENDS_IN_SHORT_WORD = new RegExp(`(?:${SHORT_WORDS})$`, 'i');
const LABEL = /^[\w.-]{1,64}$/;
const NAME_KEYS = ['name', 'key', 'field', 'header', 'Name', 'Key'];

export function isSecret(name: string): boolean {
  return HAS_WORD.test(name) || endsInShortWord(name);
}

function endsInShortWord(name: string): boolean {
  const at = name.search(ENDS_IN_SHORT_WORD);
  return at === 0 || (at > 0 && /^(?:[^A-Za-z].|[a-z][A-Z])/.test(name.slice(at - 1)));
}

/** A member is named by its key, or by its neighbour: `['Cookie', x]`, or `{ name: 'Cookie', value: x }`. */
export function isSecretIn(parent: object, key: string | number): boolean {
  if (!Array.isArray(parent)) {
    const namesSecret = (name: unknown) => isLabel(name) && isSecret(name);
    return /^[Vv]alues?$/.test(String(key))
      ? NAME_KEYS.some((each) => namesSecret(Reflect.get(parent, each)))
      : isSecret(String(key));
  }
  // Stricter, since most lists are no pairs, as in ['password_reset', userId].
  const name: unknown = parent[Number(key) - 1];
  if (!isLabel(name) || (Number(key) % 2 === 0 && !name.startsWith('--'))) return false;
  return ENDS_IN_WORD.test(name) || endsInShortWord(name);
}

function isLabel(value: unknown): value is string {
  return typeof value === 'string' && LABEL.test(value);
}

const QUOTE = String.raw`\\{0,7}["']`;
const GAP = String.raw`\s{0,40}`;
const IS = `${GAP}(?::|=>)${GAP}`;

/** What comes between a name and its value. */
const ASSIGNMENTS = [
  // JSON, or a Ruby hash.
  QUOTE + IS,
  // A URL, a form or a setting.
  String.raw`(?:\]|%5D)?(?: =>? |=>?|%3D)`,
  // ['Cookie', 'x'] and { name: 'Cookie', value: 'x' }.
  String.raw`${QUOTE}(?<=\[${GAP}${QUOTE}[\w-]{1,64}${QUOTE}),${GAP}(?=${QUOTE})`,
  `${QUOTE},${GAP}(?:${QUOTE})?value(?:${QUOTE})?${IS}`,
  // Further into a list, only a flag or a header is taken for a name: not 'password' in a list of fields.
  String.raw`${QUOTE}(?<=["'](?:(?:--|x-|proxy-|set-)[\w-]{1,64}|authorization|cookie)${QUOTE}),${GAP}(?=${QUOTE})`,
  // XML.
  String.raw`>(?<=<[\w:-]{1,64}>)`,
  // A bearer token with no header around it.
  String.raw` (?<=bearer )(?=[\w.~+/-]{0,40}\d)`,
  // YAML, with the value on the lines below.
  String.raw`:(?: [|>][+-]?)? {0,40}\r?\n(?<indent>[ \t]{1,80})`,
  // A header, YAML or a command's flag. Or only a sentence.
  String.raw`(?<loose> ?:(?!:)[ \t]{0,40}| (?<=--[\w-]{1,64} )(?!-))`,
];
const NAME_IN_TEXT = new RegExp(
  String.raw`(?<name>(?:${WORDS})(?<suffix>[\w-]{0,40})|${SHORT_WORDS})(?:${ASSIGNMENTS.join('|')})` +
    '(?<scheme>(?:bearer|basic|digest|token|jwt|signature) )?',
  'gi',
);

/** How a sentence goes on after "bad token: ". Any other word may be the token. */
const PROSE = new RegExp(
  '(?:a|an|the|it|is|was|has|no|not|none|null|undefined|true|false|must|should|can|cannot|could|does|too|' +
    'bad|wrong|empty|missing|invalid|incorrect|unknown|unexpected|unable|unauthorized|malformed|mismatch|' +
    'expired|expected|required|revoked|denied|refused|rejected|failed|error|timeout|timed|connection|' +
    String.raw`request|user|access|permission|please|and|or|[^\w\s])(?=[.,:;)]?(?:\s|$))`,
  'iy',
);

/** Endings that make another word, as in "tokenizer" and "secretary". Any other makes a name: "passwordhash". */
const OTHER_WORD = /^(?:i[sz](?:e|ing|ation)|ar[iy]|less|omics|cutter|(?:ed|ing|ly)$)/;
/** Unlike a token, these may hold spaces. */
const PASSWORD = /^(?:pass(?:w(?:or)?d|phrase)?|pwd?)$/i;
const YAML_MEMBER = /- |\w{1,64}:/y;

// None of these can fail once it has read on for more than a fixed length, which keeps masking linear.
const QUOTED = /"(?:[^"\\]+|\\.)*"?|'(?:[^'\\]+|\\.)*'?|`[^`]*`?|(\\{1,7}")(?:.*?(?<!\\)\1|.*)/sy;
const IN_BRACKETS = new RegExp(String.raw`${QUOTED.source}|[[\]{}]`, 'gs');
const IN_QUERY = /(?<=[?&][\w.%[\]-]{1,100}=)[^\s&,;}]+/y;
/** Only `;` ends a value here. What follows it tells such a string from a sentence. */
const IN_CONNECTION_STRING = /(?:[^\s;]| (?![\w.-]{1,64}=)){1,200}(?=;(?:[\w ]{1,40}=|["']|$))/my;
/** A separator is part of the value, unless another setting or the end of a text follows. */
const END_OF_SETTING = String.raw`[\s;]|$|[&,}](?:[\w.%[\]-]{1,64}=|[\s"'\\,}\]]|$)`;
const IN_SETTING = new RegExp(`(?!${END_OF_SETTING}).+?(?=${END_OF_SETTING})`, 'y');
/** To the end of the line, the next field, or the end of the JSON string that it is in. */
const PHRASE = /.+?(?=[,;] [\w.-]{1,64}:|[,;]? [\w.-]{1,64}=|"[,}\]]|$)/my;
/** The lines that are indented as far as the first, unless they are a stack's. */
const BLOCK = /(?<=\n([ \t]+))(?!at )\S.*(?:(?:\r?\n){1,9}\1(?![ \t]{0,8}at ).*)*/y;
const WORD = /\S+?(?=,?(?:\s|$))/y;
/** With the `a=b` that follow it, as in a cookie or a signed request. */
const IN_HEADER = /(?:[^\s"]+|(?<==)"[^"\n]*"?|[ \t]{1,40}(?=[\w.-]{1,64}=))+/y;
const SCHEME_AND_HEADER = new RegExp(String.raw`(?:[\w-]{1,40} )?${IN_HEADER.source}`, 'y');

/** A path on the web may hold `@`. In a database's URL only a parameter may, so any other ends a password. */
const PORT =
  String.raw`\d{1,5}(?:\s|$|(?=[/?#])(?:(?<=(?:https?|wss?|docker|oci):\/\/[^\s/:]{1,200}:\d{1,5})|` +
  String.raw`(?!(?:(?![?&;]\w{1,64}=)[^\s"@]){1,200}@)))`;
/** What follows the colon, unless that is a port. A password may hold `@` and `/`, so the last `@` ends it. */
const AFTER_URL_USER = new RegExp(String.raw`(:\/\/[^\s/:[]{0,200}:)(?!${PORT})([^\s"]+)`, 'gi');
const TOKEN_AS_URL_USER = /(:\/\/)(?:[\w-]{20,200}(?=:?@)|[\w-]{1,200}(?=:x-oauth-basic@))/g;
const PRIVATE_KEY = /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----).*?(?=-----END|$)/gs;

// As in { name: 'Cookie', type: 'text', value: 'x' }, in any order.
const NAME_MEMBER =
  String.raw`\b(?:name|key|field|header)(?:${QUOTE})?${IS}${QUOTE}` +
  String.raw`(?:[\w.-]{0,40}(?:${WORDS})|(?:[\w.-]{0,40}[_.-])?(?:${SHORT_WORDS})${QUOTE})`;
const VALUE_KEY = String.raw`\bvalues?(?:${QUOTE})?${IS}`;
const SIBLINGS = '[^{}]{0,300}';
const HAS_NAME_MEMBER = new RegExp(NAME_MEMBER, 'i');
const VALUE_AFTER_NAME = new RegExp(String.raw`${VALUE_KEY}(?=\S)(?<=${NAME_MEMBER}${SIBLINGS})`, 'gi');
const VALUE_BEFORE_NAME = new RegExp(
  String.raw`(${VALUE_KEY})(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\\{1,7}"[^"]*"|\d+)(?=,${SIBLINGS}${NAME_MEMBER})`,
  'gi',
);

/** For text that may quote secrets: an error's message, a URL, an entry that cannot be parsed. */
export function maskText(given: string): string {
  const text = maskUrls(given.includes('-----') ? given.replace(PRIVATE_KEY, `$1${MASK}`) : given);
  return maskAfter(NAME_IN_TEXT, maskNamedValues(text), endOfSecret);
}

type FindEnd = (text: string, start: number, found: RegExpExecArray) => number | undefined;

/** Masks from each match of `pattern` to the end that is found for it, if one is. */
function maskAfter(pattern: RegExp, text: string, findEnd: FindEnd): string {
  let [masked, copied] = ['', 0];
  pattern.lastIndex = 0;
  for (let found = pattern.exec(text); found; found = pattern.exec(text)) {
    const start = pattern.lastIndex;
    const end = findEnd(text, start, found);
    if (end === undefined) continue;
    masked += text.slice(copied, start) + MASK;
    pattern.lastIndex = copied = end;
  }
  return masked + text.slice(copied);
}

function maskNamedValues(text: string): string {
  if (!/value/i.test(text) || !HAS_NAME_MEMBER.test(text)) return text;
  return maskAfter(
    VALUE_AFTER_NAME,
    text.replace(VALUE_BEFORE_NAME, `$1${MASK}`),
    (within, start) => endOfEnclosed(within, start) ?? endOfMatch(IN_SETTING, within, start),
  );
}

function maskUrls(text: string): string {
  if (!text.includes('://')) return text;
  const maskPassword = (all: string, user: string, rest: string, at: number) => {
    if (rest.includes('@')) return user + MASK + rest.slice(rest.lastIndexOf('@'));
    const isCutInPassword = at + all.length === text.length && !/^\d{1,5}\W/.test(rest);
    return isCutInPassword ? user + MASK : all;
  };
  return text.replace(TOKEN_AS_URL_USER, `$1${MASK}`).replace(AFTER_URL_USER, maskPassword);
}

/** Undefined if what follows the name that was `found` is no secret after all. */
function endOfSecret(text: string, start: number, found: RegExpExecArray): number | undefined {
  const { name = '', suffix = '', loose, indent, scheme } = found.groups ?? {};
  const before = text.charAt(found.index - 1);
  const endOf = (pattern: RegExp) => endOfMatch(pattern, text, start);
  const mayBeProse = loose ?? indent;
  if (!isSecret(before + name) || (mayBeProse && /(?:error|exception)$/i.test(suffix))) return undefined;
  const enclosed = endOfEnclosed(text, start);
  if (enclosed) return enclosed;
  if (!mayBeProse) return endOf(IN_QUERY) ?? endOf(IN_CONNECTION_STRING) ?? endOf(IN_SETTING);
  // As in "POST /token: 401", "tokenizer: gpt2" and "bad token: expired".
  if (before === '/' || OTHER_WORD.test(suffix)) return undefined;
  if (endOf(PROSE) && !(indent && endOf(YAML_MEMBER))) return undefined;
  if (indent && !scheme) return indent.length > indentAt(text, found.index) ? endOf(BLOCK) : undefined;
  if (/^authorization/i.test(name)) return endOf(scheme ? IN_HEADER : SCHEME_AND_HEADER);
  if (/^cookie/i.test(name)) return endOf(IN_HEADER);
  return endOf(loose?.includes(':') && PASSWORD.test(name) ? PHRASE : WORD);
}

function endOfMatch(pattern: RegExp, text: string, start: number): number | undefined {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

function indentAt(text: string, index: number): number {
  return text.slice(text.lastIndexOf('\n', index) + 1, index + 1).search(/\S/);
}

function endOfEnclosed(text: string, start: number): number | undefined {
  return /[[{]/.test(text.charAt(start)) ? endOfBrackets(text, start) : endOfMatch(QUOTED, text, start);
}

function endOfBrackets(text: string, start: number): number {
  let depth = 0;
  IN_BRACKETS.lastIndex = start;
  for (let found = IN_BRACKETS.exec(text); found; found = IN_BRACKETS.exec(text)) {
    if (found[0] === '[' || found[0] === '{') depth++;
    else if ((found[0] === ']' || found[0] === '}') && --depth === 0) return IN_BRACKETS.lastIndex;
  }
  return text.length;
}
