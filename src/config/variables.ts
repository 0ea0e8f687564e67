// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the messages show the file's syntax for variables
import type { Place } from '../support/options.js';
import { variable } from './environment.js';

/** A default may hold a pair of braces, as a prefix with a hash tag does, but no further variable. */
const DEFAULT = String.raw`(?:[^$\{}]|\$(?!\{)|\{[^$\{}]*\})*`;
/** `$${`, or `${` with the rest of a reference if that is well formed. */
const REFERENCE = new RegExp(String.raw`\$\$\{|\$\{(?:(\w+)(?::-(${DEFAULT}))?\})?`, 'g');

const MALFORMED =
  'has a "${" that starts neither ${NAME} nor ${NAME:-default}. For a plain one, write "$${".';

/** Replaces `${NAME}` and `${NAME:-default}` in one value, so that no variable can change the file's structure. */
export function expandVariables(text: string, place: Place): string {
  return text.replace(REFERENCE, (reference, name?: string, fallback?: string) => {
    if (reference === '$${') return '${';
    if (!name) return place.refuse(MALFORMED);
    const fix = `Set it, or give a default: \${${name}:-default}.`;
    return variable(name) ?? fallback ?? place.refuse(`needs the variable ${name}. ${fix}`);
  });
}
