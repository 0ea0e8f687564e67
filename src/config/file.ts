// Reads the config file's sections into settings, through the same schema as every other source.
import { isScalar, isSeq } from 'yaml';
import { dotted, type Path, Place } from '../support/options.js';
import { camelCase } from './file-keys.js';
import { findSections, type Section } from './file-sections.js';
import { type OptionName, readSettings, type Settings } from './schema.js';
import { expandVariables } from './variables.js';
import { type Entry, YamlFile } from './yaml-file.js';

export interface FileSettings {
  /** The sections that apply, each after those that it overrides. */
  readonly layers: Settings[];
  readonly warnings: string[];
}

/** With `only`, other options are not read, and the variables that they use need not be set. */
export function readConfigFile(
  path: string,
  environment: string,
  only?: readonly OptionName[],
): FileSettings {
  const file = new YamlFile(path);
  const sections = findSections(file, environment);
  const applying = sections.filter((section) => (section.environment ?? environment) === environment);
  const layers: Settings[] = [];
  for (const section of sections) {
    // Another environment's values may need variables that are not set here, so only their syntax is checked.
    const applies = applying.includes(section);
    const values = new SectionValues(file, applies ? expandVariables : (text) => text);
    const given = values.of([...section.options].filter(([option]) => only?.includes(option) ?? true));
    if (applies) layers.push(readSettings(given, values.place));
  }
  return { layers, warnings: warningsOf(applying, environment).map((warning) => `${file.name} ${warning}`) };
}

function warningsOf(sections: readonly Section[], environment: string): string[] {
  const ignored = new Set(sections.flatMap((section) => section.ignoredKeys));
  if (ignored.size > 0)
    return [`has Sidekiq keys that mean nothing here and are ignored: ${[...ignored].join(', ')}.`];
  if (sections.some((section) => section.options.size > 0)) return [];
  return [`sets no option for the environment "${environment}", so the defaults apply.`];
}

/** Turns one section's YAML into plain values, remembering the line and the spelling of each for errors. */
class SectionValues {
  readonly place = new Place({ isText: true, code: 'INVALID_CONFIG', locate: (path) => this.locate(path) });
  private readonly entries = new Map<string, Entry>();

  constructor(
    private readonly file: YamlFile,
    private readonly expand: (text: string, place: Place) => string,
  ) {}

  /** A blank value, like an empty variable, leaves its option unset. */
  of(entries: Iterable<[string, Entry]>, parent = this.place): Record<string, unknown> {
    const values = Array.from(
      entries,
      ([name, entry]) => [name, this.value(entry, parent.at(name))] as const,
    );
    return Object.fromEntries(
      values.filter(([name, value]) => value !== null && (value !== '' || name === 'prefix')),
    );
  }

  private value(entry: Entry, place: Place): unknown {
    const { file } = this;
    const { node } = entry;
    const [option, ...inside] = place.path;
    const holdsNames = inside.length === 0 && (option === 'capsules' || option === 'queueRouting');
    this.entries.set(JSON.stringify(place.path), entry);
    if (!node) return null;
    file.refuseTag(node);
    if (isScalar(node)) return this.expand(file.text(node), place);
    if (isSeq(node)) return file.items(node).map((item) => this.value(item, place.at(item.key)));
    if (!holdsNames) return this.of(file.entries(node, camelCase), place);
    // The keys are users' names: they keep their spelling and, in a Map, their order even if they are numbers.
    const named = file.entries(node, (name) => name);
    return new Map(Array.from(named, ([name, each]) => [name, this.value(each, place.at(name))]));
  }

  private locate(path: Path): string {
    const entries = path.map((_step, depth) => this.entries.get(JSON.stringify(path.slice(0, depth + 1))));
    const written = path.map((step, depth) => entries[depth]?.key ?? step);
    return `${this.file.name}:${entries.findLast(Boolean)?.line ?? 1}: ${dotted(written)}`;
  }
}
