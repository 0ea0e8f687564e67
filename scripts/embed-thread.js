// Bundles a thread's entry point into a string, in `name.bundle.ts`. An application's bundler would
// leave a separate file behind, but carries a string along.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

export async function embedThread(entry) {
  const { outputFiles, metafile } = await build({
    entryPoints: [entry],
    bundle: true,
    platform: 'node',
    format: 'cjs',
    minifyWhitespace: true,
    minifySyntax: true,
    // `debug` tries to load this, and manages without it.
    external: ['supports-color'],
    metafile: true,
    write: false,
  });
  const source = JSON.stringify(outputFiles[0].text);
  writeFileSync(
    entry.replace(/\.ts$/, '.bundle.ts'),
    `/*!\n${licences(Object.keys(metafile.inputs))}\n*/\n\nexport const source: string = ${source};\n`,
  );
}

export function licences(inputs) {
  const packages = new Set(
    inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []),
  );
  return [...packages]
    .map((folder) => {
      const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
      return `Includes ${folder.split('node_modules/').at(-1)}:\n\n${readFileSync(join(folder, file), 'utf8')}`;
    })
    .join('\n');
}
