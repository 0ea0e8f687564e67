// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the messages show the file's syntax for variables
import type { Place } from '../support/options.js';
import { variable } from './environment.js';

const REFERENCE = /\$\$\{|\$\{(?:([A-Za-z_]\w*)(?::-((?:[^${}]|\$(?!\{)|\{[^${}]*\})*))?\})?/g;

/** Replaces `${NAME}` and `${NAME:-default}` in one value of the config file. `$${` stands for a plain `${`. */
export function expandVariables(text: string, place: Place): string {
  return text.replace(REFERENCE, (reference, name?: string, fallback?: string) => {
    if (reference === '$${') return '${';
    if (!name)
      return place.refuse(
        'has a "${" that starts neither ${NAME} nor ${NAME:-default}. For a plain one, write "$${".',
      );
    return (
      variable(name) ??
      fallback ??
      place.refuse(`needs the variable ${name}. Set it, or give a default: \${${name}:-default}.`)
    );
  });
}
