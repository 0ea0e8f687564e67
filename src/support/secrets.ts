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
  // XML.
  String.raw`>(?<=<[\w:-]{1,64}>)`,
  // A bearer token with no header around it.
  String.raw` (?<=bearer )(?=[\w.~+/-]{0,40}\d)`,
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

// None of these can fail once it has begun to read on, which keeps masking linear.
const QUOTED = /"(?:[^"\\]+|\\.)*"?|'(?:[^'\\]+|\\.)*'?|`[^`]*`?|(\\{1,7}")(?:.*?(?<!\\)\1|.*)/sy;
const IN_BRACKETS = new RegExp(String.raw`${QUOTED.source}|[[\]{}]`, 'gs');
const IN_SETTING = /[^\s&,;}]+/y;
const WORD = /\S+?(?=,?(?:\s|$))/y;
/** With the `a=b` that follow it, as in a cookie or a signed request. */
const IN_HEADER = /(?:[^\s"]+|(?<==)"[^"\n]*"?| (?=[\w.-]{1,64}=))+/y;
const SCHEME_AND_HEADER = new RegExp(String.raw`(?:[\w-]{1,40} )?${IN_HEADER.source}`, 'y');

/** What follows the colon, unless that is a port. A password may hold `@` and `/`, so the last `@` ends it. */
const AFTER_URL_USER = /(:\/\/[^\s/:[]{0,200}:)(?!\d{1,5}(?:[/?#\s]|$))([^\s"]+)/g;
const TOKEN_AS_URL_USER = /(:\/\/)[\w-]{20,200}(?=@)/g;
/** As in { value: 'x', name: 'Cookie' }. */
const VALUE_BEFORE_NAME = new RegExp(
  String.raw`(value["']?: ?)(?:"[^"]*"|'[^']*')(?=,${GAP}["']?(?:name|key)["']?: ?["'][\w-]{0,40}(?:${WORDS}))`,
  'gi',
);
const PRIVATE_KEY = /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----).*?(?=-----END|$)/gs;

/** For text that may quote secrets: an error's message, a URL, an entry that cannot be parsed. */
export function maskText(given: string): string {
  const text = maskUrls(given).replace(PRIVATE_KEY, `$1${MASK}`).replace(VALUE_BEFORE_NAME, `$1${MASK}`);
  let [masked, copied] = ['', 0];
  NAME_IN_TEXT.lastIndex = 0;
  for (let found = NAME_IN_TEXT.exec(text); found; found = NAME_IN_TEXT.exec(text)) {
    const start = NAME_IN_TEXT.lastIndex;
    const end = endOfSecret(text, found, start);
    if (end === undefined) continue;
    masked += text.slice(copied, start) + MASK;
    NAME_IN_TEXT.lastIndex = copied = end;
  }
  return masked + text.slice(copied);
}

function maskUrls(text: string): string {
  if (!text.includes('://')) return text;
  const maskPassword = (all: string, user: string, rest: string, at: number) => {
    if (rest.includes('@')) return user + MASK + rest.slice(rest.lastIndexOf('@'));
    const isCutInPassword = at + all.length === text.length && !/^\d{1,5}\W/.test(rest);
    return isCutInPassword ? user + MASK : all;
  };
  return text.replace(AFTER_URL_USER, maskPassword).replace(TOKEN_AS_URL_USER, `$1${MASK}`);
}

/** Undefined if what follows the name that was `found` is no secret after all. */
function endOfSecret(text: string, found: RegExpExecArray, start: number): number | undefined {
  const { name = '', suffix = '', loose, scheme } = found.groups ?? {};
  const before = text.charAt(found.index - 1);
  const endOf = (pattern: RegExp) => {
    pattern.lastIndex = start;
    return pattern.test(text) ? pattern.lastIndex : undefined;
  };
  if (!isSecret(before + name) || (loose && /(?:error|exception)$/i.test(suffix))) return undefined;
  if (/[[{]/.test(text.charAt(start))) return endOfBrackets(text, start);
  const quoted = endOf(QUOTED);
  if (quoted) return quoted;
  // As in "POST /token: 401", "tokenizer: gpt2" and "bad token: expired".
  if (loose && (before === '/' || /^(?!s$|key)[a-z]/.test(suffix) || endOf(PROSE))) return undefined;
  if (!loose) return endOf(IN_SETTING);
  if (/^authorization/i.test(name)) return endOf(scheme ? IN_HEADER : SCHEME_AND_HEADER);
  return endOf(/^cookie/i.test(name) ? IN_HEADER : WORD);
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
