// Works on the text of valid JSON, because parsing and writing it again would change other languages' values:
// 1.0 to 1, a large integer to its neighbour, the order of keys.

/** The index just after the string that opens at `start`. */
function endOfString(json: string, start: number): number {
  for (let quote = json.indexOf('"', start + 1); ; quote = json.indexOf('"', quote + 1)) {
    if (quote < 0) return json.length;
    let backslashes = 0;
    while (json[quote - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
}

/** The members of an object, in order: each one's name, its text from there to the end of its value, and its index. */
function members(json: string, deepest = Infinity): [name: string, text: string, start: number][] {
  const found: [string, string, number][] = [];
  let name: string | undefined;
  let start = 0;
  let depth = 0;
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '"') {
      const end = endOfString(json, at);
      if (name === undefined) {
        const written = json.slice(at + 1, end - 1);
        name = written.includes('\\') ? (JSON.parse(`"${written}"`) as string) : written;
        start = at;
      }
      at = end - 1;
    } else if (character === '{' || character === '[') {
      if (++depth > deepest) break;
    } else if (character === '}' || character === ']' || character === ',') {
      if (depth === 1 && name !== undefined) {
        found.push([name, json.slice(start, at), start]);
        name = undefined;
      }
      if (character !== ',') depth--;
    }
  }
  if (depth !== 0) throw new SyntaxError('The JSON is cut short, or nested too deeply.');
  return found;
}

/** Sets an object's members to the given JSON texts, or removes them for `undefined`. The rest keep their bytes. */
export function replaceMembers(json: string, changes: Record<string, string | undefined>): string {
  const texts: string[] = [];
  for (const [name, text] of members(json)) if (!Object.hasOwn(changes, name)) texts.push(text);
  for (const name in changes) if (changes[name] !== undefined) texts.push(`"${name}":${changes[name]}`);
  return `{${texts.join(',')}}`;
}

/** The object with an empty list, or null, for each value that has more than `most` characters. */
export function withoutLongValues(json: string, most: number, deepest: number): string {
  const texts = members(json, deepest).map(([name, text]) => {
    if (text.length <= most) return text;
    return `${JSON.stringify(name)}:${text.trimEnd().endsWith(']') ? '[]' : 'null'}`;
  });
  return `{${texts}}`;
}

/** Sets one member of an object that has some. Even the order and the spacing of the members are kept. */
export function replaceInPlace(json: string, name: string, value: string): string {
  const found = members(json).findLast(([each]) => each === name);
  if (!found) return json.replace(/(?=\}\s*$)/, () => `,"${name}":${value}`);
  const [, text, start] = found;
  const old = text.slice(text.indexOf(':', endOfString(text, 0)) + 1).trim();
  const end = start + text.trimEnd().length;
  return json.slice(0, end - old.length) + value + json.slice(end);
}

/** Gives `parsed`, which came from `json`, a bigint for each integer that `JSON.parse` had to round. */
export function restoreBigIntegers(json: string, parsed: object): void {
  const token = /"|-?\d[\d.eE+-]*/g;
  let quoted = '';
  let copied = 0;
  for (let match = token.exec(json); match; match = token.exec(json)) {
    const [text] = match;
    if (text === '"') {
      token.lastIndex = endOfString(json, match.index);
    } else if (/^-?\d+$/.test(text) && !Number.isSafeInteger(Number(text))) {
      quoted += `${json.slice(copied, match.index)}"${text}"`;
      copied = token.lastIndex;
    }
  }
  adoptDigits(parsed as Tree, JSON.parse(quoted + json.slice(copied)));
}

type Tree = Record<string, unknown>;

/** The trees are alike, except that one has digits in a string where the other has a rounded number. */
function adoptDigits(rounded: Tree, quoted: Tree): void {
  for (const [key, value] of Object.entries(rounded)) {
    const twin = quoted[key];
    if (typeof value === 'number' && typeof twin === 'string') rounded[key] = BigInt(twin);
    else if (typeof value === 'object' && value !== null) adoptDigits(value as Tree, twin as Tree);
  }
}
