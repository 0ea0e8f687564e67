// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the messages show the file's syntax for variables
// YAML as Ruby programs have it: symbols, anchors and merge keys. Every mistake is reported with its line.
import { readFileSync } from 'node:fs';
import { isAbsolute, relative } from 'node:path';
import {
  type Alias,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseDocument,
  type Scalar,
  visit,
  type YAMLError,
} from 'yaml';
import { YardmasterError } from '../support/errors.js';
import { quote } from '../support/options.js';

/** A map's key with its value, or a list's item. */
export interface Entry {
  /** As written, less a symbol's colon. */
  readonly key: string | number;
  readonly line: number;
  /** Never an alias, and absent if blank or `null`. */
  readonly node?: Node;
}

const LARGEST_FILE = 1024 * 1024;
/** Aliases multiply, so a small file can stand for an enormous one. */
const MOST_VALUES = 200_000;

const ERB = 'ERB (<% %>) is not run. Write ${NAME} or ${NAME:-default} for an environment variable.';
const STAR = 'an unquoted * starts a YAML alias. Put the value in quotes: "*".';
const BANG = 'an unquoted ! starts a YAML tag. Put the value in quotes, and negate a term with "!=".';

export class YamlFile {
  /** The path as people would type it. */
  readonly name: string;
  readonly root?: Node;
  private readonly lines = new LineCounter();
  private readonly targets = new Map<Alias, Node | undefined>();
  private valuesRead = 0;

  constructor(path: string) {
    const nearby = relative('.', path);
    this.name = !nearby || nearby.startsWith('..') || isAbsolute(nearby) ? path : nearby;
    const source = this.load(path);
    // Every scalar stays text, for the schema to read: `tag: 1.10` is not 1.1. Repeated keys are found later, in
    // the parts that are ours. The library's own error text would quote the line, which may hold a password.
    const document = parseDocument(source, {
      schema: 'failsafe',
      uniqueKeys: false,
      prettyErrors: false,
      lineCounter: this.lines,
    });
    if (document.errors[0]) this.refuseSyntax(document.errors[0], source.split('\n'));
    const anchors = new Map<string, Node>();
    visit(document, {
      Node: (_key, node, ancestors) => {
        if (!isAlias(node)) return void (node.anchor && anchors.set(node.anchor, node));
        const target = anchors.get(node.source);
        if (target && ancestors.includes(target))
          this.refuse(this.lineOf(node), `*${node.source} is inside its own anchor. Remove it.`);
        this.targets.set(node, target);
      },
    });
    this.root = this.resolve(document.contents);
  }

  /**
   * A map's entries in written order, those of merge keys included. `nameOf` says which spellings are one key,
   * and skips a key by giving it no name.
   */
  entries(map: Node | undefined, nameOf: (key: string) => string | undefined): Map<string, Entry> {
    const entries = new Map<string, Entry>();
    const written = new Map<string, Entry>();
    for (const pair of isMap(map) ? map.items : []) {
      const line = this.lineOf(isNode(pair.key) ? pair.key : map);
      const keyNode = this.resolve(pair.key);
      const key = isScalar(keyNode) ? String(keyNode.value).replace(/^:/, '') : '';
      if (key === '<<') {
        for (const [name, entry] of this.merged(pair.value, line).flatMap((each) => [
          ...this.entries(each, nameOf),
        ])) {
          if (!entries.has(name)) entries.set(name, entry);
        }
        continue;
      }
      const name = nameOf(key);
      if (name === undefined) continue;
      if (key.includes('<%')) this.refuse(line, ERB);
      const first = written.get(name);
      if (first)
        this.refuse(
          line,
          `${quote(key)} repeats ${quote(first.key)} of line ${first.line}. Keep one of them.`,
        );
      const entry = { key, line, node: this.resolve(pair.value) };
      written.set(name, entry);
      entries.set(name, entry);
    }
    return entries;
  }

  items(list: Node): Entry[] {
    const items = isSeq(list) ? list.items : [];
    return items.map((item, key) => ({
      key,
      line: this.lineOf(isNode(item) ? item : list),
      node: this.resolve(item),
    }));
  }

  /** A scalar's text, less a symbol's colon. `::1` is an address and no symbol. */
  text(scalar: Scalar): string {
    const text = String(scalar.value);
    if (text.includes('<%')) this.refuse(this.lineOf(scalar), ERB);
    return scalar.type === 'PLAIN' ? text.replace(/^:(?!:)/, '') : text;
  }

  /** YAML takes the first word of `!urgency=high` for a tag, and would leave the value empty. */
  refuseTag(node: Node): void {
    if (node.tag?.startsWith('!')) this.refuse(this.lineOf(node), BANG);
  }

  refuse(line: number | undefined, problem: string): never {
    throw new YardmasterError('INVALID_CONFIG', `${this.name}${line ? `:${line}` : ''}: ${problem}`);
  }

  private load(path: string): string {
    let bytes: Buffer;
    try {
      bytes = readFileSync(path);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      const problem =
        code === 'ENOENT' ? 'does not exist' : code === 'EISDIR' ? 'is a folder' : `cannot be read (${code})`;
      return this.refuse(
        undefined,
        `this config file ${problem}. Check the path, which starts from ${process.cwd()}.`,
      );
    }
    if (bytes.length > LARGEST_FILE)
      this.refuse(undefined, 'a config file may be 1 MiB at most. Check the path.');
    return new TextDecoder().decode(bytes);
  }

  private merged(value: unknown, line: number): Node[] {
    const node = this.resolve(value);
    const maps = isSeq(node) ? this.items(node).map((item) => item.node) : [node];
    return maps.map((map) =>
      isMap(map) ? map : this.refuse(line, '<< takes the alias of a map, as in <<: *defaults.'),
    );
  }

  private resolve(value: unknown): Node | undefined {
    if (!isNode(value)) return undefined;
    if (++this.valuesRead > MOST_VALUES)
      this.refuse(this.lineOf(value), 'aliases expand too far. Use fewer of them.');
    const node = isAlias(value) ? this.targets.get(value) : value;
    if (!node) return this.refuse(this.lineOf(value), `no earlier anchor has this name, and ${STAR}`);
    const isNull =
      isScalar(node) && node.type === 'PLAIN' && !node.tag && /^(~|null|)$/i.test(String(node.value));
    return isNull ? undefined : node;
  }

  private lineOf(node: Node | undefined): number {
    return this.lines.linePos(node?.range?.[0] ?? 0).line;
  }

  private refuseSyntax({ code, message, pos }: YAMLError, lines: string[]): never {
    const { line } = this.lines.linePos(pos[0]);
    // A line of ERB upsets the parser at some other line.
    const erb = lines.findIndex((text, index) => (index + 1 === line ? /^[^#]*<%/ : /^\s*<%/).test(text));
    if (erb >= 0) this.refuse(erb + 1, ERB);
    if (code === 'BAD_ALIAS') this.refuse(line, STAR);
    if (code === 'TAG_RESOLVE_FAILED') this.refuse(line, BANG);
    if (code === 'MULTIPLE_DOCS') this.refuse(line, 'a second YAML document starts here. Remove the "---".');
    const fix = lines[line - 1]?.includes('${')
      ? 'Inside [ ] or { }, put "${NAME}" in quotes.'
      : 'Check the indentation, brackets and quotes.';
    return this.refuse(line, `this is not valid YAML (${message.replace(/[:"].*/s, '').trim()}). ${fix}`);
  }
}
