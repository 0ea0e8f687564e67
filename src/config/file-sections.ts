// Finds our settings in a config file, which may be ours alone, a sidekiq.yml, or a larger file like gitlab.yml.
import { isMap, type Node } from 'yaml';
import { quote } from '../support/options.js';
import { nearest, suggest } from '../support/suggest.js';
import { FILE_KEYS, isIgnored, optionOf } from './file-keys.js';
import type { OptionName } from './schema.js';
import type { Entry, YamlFile } from './yaml-file.js';

export interface Section {
  /** The environment that it is for, or none if it is for all. */
  readonly environment?: string;
  readonly options: Map<OptionName, Entry>;
  readonly ignoredKeys: string[];
}

const OUR_KEYS = ['sidekiq', 'yardmaster'];
const USUAL_ENVIRONMENTS = ['development', 'test', 'staging', 'production'];

/** Every section of ours, each after those that it overrides. */
export function findSections(file: YamlFile, environment: string): Section[] {
  const environments = [environment, ...USUAL_ENVIRONMENTS];
  const shared = ourPartOf(file, file.root);
  const byEnvironment = keysOf(file, file.root)
    .filter((key) => !OUR_KEYS.includes(key))
    .flatMap((key) => {
      const part = partUnder(file, key);
      return part ? [{ key, part }] : [];
    });
  if (!shared && byEnvironment.length === 0)
    return sectionsOf(file, { key: '', line: 1, node: file.root }, environments);
  if (!shared && !keysOf(file, file.root).includes(environment)) {
    const found = byEnvironment.map(({ key }) => key).join(', ');
    const fix = 'Choose one with -e or APP_ENV, or add a section.';
    file.refuse(
      undefined,
      `there are settings for ${found}, but the environment is ${quote(environment)}. ${fix}`,
    );
  }
  return [
    ...(shared ? sectionsOf(file, shared, environments) : []),
    ...byEnvironment.flatMap(({ key, part }) => sectionsOf(file, part, environments, key)),
  ];
}

/** Lists a map's keys without reading their values or minding repeats: they may be another program's. */
function keysOf(file: YamlFile, map: Node | undefined): string[] {
  const keys = new Set<string>();
  file.entries(map, (key) => void keys.add(key));
  return [...keys];
}

function partUnder(file: YamlFile, key: string): Entry | undefined {
  // Each repeat of the key gets a name of its own, as a repeat matters only if it holds a part of ours.
  let repeats = 0;
  const sections = file.entries(file.root, (each) => (each === key ? String(repeats++) : undefined));
  if (![...sections.values()].some(({ node }) => ourPartOf(file, node))) return undefined;
  return ourPartOf(file, file.entries(file.root, (each) => (each === key ? key : undefined)).get(key)?.node);
}

/** The `sidekiq:` entry of a map. */
function ourPartOf(file: YamlFile, map: Node | undefined): Entry | undefined {
  const part = file.entries(map, (key) => (OUR_KEYS.includes(key) ? 'ours' : undefined)).get('ours');
  if (!part) return undefined;
  const [stray] = file.entries(map, (key) => (optionOf(key) === 'queueRouting' ? key : undefined)).values();
  if (stray) file.refuse(stray.line, `${stray.key} would not be read here. Indent it under "${part.key}:".`);
  return part;
}

/** Sorts a map's keys into options and ignored keys, and at the top level, environments' sections. */
function sectionsOf(
  file: YamlFile,
  { node, line }: Entry,
  environments: string[],
  environment?: string,
): Section[] {
  if (node && !isMap(node)) file.refuse(line, 'expected a map of options, such as "concurrency: 10".');
  const section: Section = { environment, options: new Map(), ignoredKeys: [] };
  const nested: Section[] = [];
  for (const entry of file.entries(node, (key) => optionOf(key) ?? key).values()) {
    const key = String(entry.key);
    const option = optionOf(key);
    if (option) section.options.set(option, entry);
    else if (isIgnored(key)) section.ignoredKeys.push(key);
    else if (!environment && (environments.includes(key) || holdsOptions(file, entry))) {
      nested.push(...sectionsOf(file, entry, environments, key));
    } else if (!entry.node?.anchor || nearest(key, FILE_KEYS)) {
      // A key that only holds an anchor for use further down is left alone.
      file.refuse(entry.line, `${quote(key)} is not an option. ${suggest(key, [...FILE_KEYS, ...OUR_KEYS])}`);
    }
  }
  return [section, ...nested];
}

/** Environments can have any name, so one is told from a misspelt option by what it holds. */
function holdsOptions(file: YamlFile, { key, node }: Entry): boolean {
  if (nearest(String(key), OUR_KEYS)) return false;
  return keysOf(file, node).some((inner) => optionOf(inner) || isIgnored(inner));
}
