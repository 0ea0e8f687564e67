// Every other file in this folder is a scenario. bench/README.md says what one exports.
import { readdirSync } from 'node:fs';
import { basename } from 'node:path';

export async function loadScenario(name) {
  return { name, ...(await import(`./${name}.js`)) };
}

export function loadScenarios() {
  const files = readdirSync(new URL('.', import.meta.url)).filter((file) => /(?<!^index)\.js$/.test(file));
  return Promise.all(files.map((file) => loadScenario(basename(file, '.js'))));
}
