//   selector = "*" | clause ("|" clause)*
//   clause   = term ("&" term)*
//   term     = attribute ("=" | "!=") value ("," value)*
//
// The grammar is GitLab's, with spaces allowed between tokens. GitLab skips what it cannot read, so that a slip
// selects every worker or none. Here each character is accounted for, and a slip is an error.
import { YardmasterError } from '../support/errors.js';
import { quote } from '../support/options.js';
import { suggest } from '../support/suggest.js';
import { isSelectable, SELECTABLE, type SelectorAttribute } from './selectable.js';

export interface Term {
  readonly attribute: SelectorAttribute;
  readonly negated: boolean;
  readonly values: ReadonlySet<string>;
}

/** Terms that must all hold. */
export type Clause = readonly Term[];

interface Token {
  /** Empty at the end of the selector. */
  readonly text: string;
  readonly offset: number;
  readonly isWord: boolean;
}

const LONGEST_SELECTOR = 100_000;
const TOKEN = /([\w:./-]+)|!=|\S/gu;
const SHOWN_AROUND_CARET = 60;

const HOW_TO_JOIN = 'Join terms with "&" (and) or "|" (or), and values with ",".';
const SYNTAX_FROM_ELSEWHERE: readonly (readonly [RegExp, string])[] = [
  [/^[*?]$/, 'There are no patterns: "*" stands alone and means every worker.'],
  [/^[()]$/, 'There are no parentheses: "&" binds tighter than "|".'],
  [/^["'`‘’“”]$/, 'Leave out the quotes.'],
  [/^!$/, 'Negate a term with "!=", as in urgency!=high.'],
];
/** Names that people reach for, too far from the right one for a spelling check to find it. */
const OTHER_NAMES = new Map<string, SelectorAttribute>([
  ['boundary', 'resource_boundary'],
  ['category', 'feature_category'],
  ['class', 'worker_name'],
  ['latency_sensitive', 'urgency'],
  ['namespace', 'queue_namespace'],
  ['worker', 'worker_name'],
]);

export class SelectorParser {
  readonly warnings: string[] = [];
  private readonly tokens: Iterator<RegExpExecArray, undefined>;
  private next: Token;

  constructor(
    private readonly text: string,
    private readonly subject: string,
  ) {
    this.tokens = text.matchAll(TOKEN);
    this.next = this.scan();
  }

  parse(): Clause[] {
    if (this.text === '*') return [[]];
    if (this.text === '')
      this.refuse('is empty. Write "*" for every worker, or a term such as urgency=high.');
    if (this.text.length > LONGEST_SELECTOR) {
      this.refuse(`is longer than ${LONGEST_SELECTOR} characters. Tag the workers and select the tag.`);
    }
    const clauses = this.separatedBy('|', () => this.separatedBy('&', () => this.term()));
    if (this.next.text) this.unexpected('an operator', HOW_TO_JOIN);
    return clauses;
  }

  private term(): Term {
    const attribute = this.attribute();
    const negated = this.skip('!=');
    if (!negated && !this.skip('=')) this.unexpected('"=" or "!="', `Write ${attribute}=VALUE.`);
    const values = this.separatedBy(',', () => this.word('a value', `Write ${attribute}=VALUE.`));
    // In `urgency=high,tags=a` the mistake is the comma, not an urgency called "tags".
    if (this.next.text.endsWith('=')) this.unexpected('an operator', HOW_TO_JOIN);
    this.checkValues(attribute, values);
    return { attribute, negated, values: new Set(values.map((value) => value.text)) };
  }

  private attribute(): SelectorAttribute {
    const token = this.word('an attribute', 'Put one "&" or "|" between terms such as urgency=high.');
    if (isSelectable(token.text)) return token.text;
    const fix = suggest(OTHER_NAMES.get(token.text) ?? token.text, Object.keys(SELECTABLE));
    return this.refuse(`has the unknown attribute ${quote(token.text)}. ${fix}`, token);
  }

  private checkValues(attribute: SelectorAttribute, values: readonly Token[]): void {
    const { choices, retired } = SELECTABLE[attribute];
    const someAreLegal = values.some((value) => choices?.includes(value.text));
    for (const value of values) {
      if (attribute === 'name' && /[A-Z]/.test(value.text.slice(value.text.lastIndexOf(':') + 1))) {
        const fix = `"name" is a generated queue name, in lower case. Did you mean worker_name=${value.text}?`;
        this.refuse(`has a name that no worker can have. ${fix}`, value);
      }
      if (!choices || choices.includes(value.text)) continue;
      const problem = `has ${quote(value.text)}, which is not a value of ${attribute}.`;
      if (someAreLegal && retired?.includes(value.text)) {
        this.warnings.push(`${this.subject} ${problem} It is ignored: remove it from ${quote(this.text)}.`);
      } else {
        this.refuse(`${problem} ${suggest(value.text, choices)}`, value);
      }
    }
  }

  private separatedBy<T>(separator: string, item: () => T): T[] {
    const items = [item()];
    while (this.skip(separator)) items.push(item());
    return items;
  }

  private word(what: string, fix: string): Token {
    const token = this.next;
    if (!token.isWord) this.unexpected(what, fix);
    this.next = this.scan();
    return token;
  }

  private skip(operator: string): boolean {
    if (this.next.text !== operator) return false;
    this.next = this.scan();
    return true;
  }

  private scan(): Token {
    const match = this.tokens.next().value;
    return { text: match?.[0] ?? '', offset: match?.index ?? this.text.length, isWord: !!match?.[1] };
  }

  private unexpected(what: string, usualFix: string): never {
    const { text } = this.next;
    const fix = SYNTAX_FROM_ELSEWHERE.find(([pattern]) => pattern.test(text))?.[1] ?? usualFix;
    return this.refuse(`${text ? `has ${quote(text)}` : 'ends'} where ${what} belongs. ${fix}`, this.next);
  }

  private refuse(problem: string, at?: Token): never {
    const picture = at ? `\n${underline(this.text, at)}` : '';
    throw new YardmasterError('INVALID_SELECTOR', `${this.subject} ${problem}${picture}`);
  }
}

/** The selector on one printable line, and carets under the token. */
function underline(text: string, token: Token): string {
  const start = Math.max(0, token.offset - SHOWN_AROUND_CARET);
  const end = token.offset + SHOWN_AROUND_CARET;
  const before = `${start > 0 ? '…' : ''}${text.slice(start, token.offset)}`;
  const after = `${text.slice(token.offset, end)}${end < text.length ? '…' : ''}`;
  const carets = '^'.repeat(Math.min(token.text.length, SHOWN_AROUND_CARET) || 1);
  return `  ${(before + after).replace(/[\s\p{C}]/gu, ' ')}\n  ${' '.repeat(before.length)}${carets}`;
}
