// Bundles the dashboard's script and style sheet into strings, which an application's bundler carries along.
import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { licences } from './embed-thread.js';

export async function embedAssets(folder) {
  const { outputFiles, metafile } = await build({
    entryPoints: [`${folder}/main.js`, `${folder}/main.css`],
    outdir: folder,
    bundle: true,
    minify: true,
    metafile: true,
    write: false,
  });
  const [script, style] = ['js', 'css'].map(
    (type) => outputFiles.find(({ path }) => path.endsWith(type)).text,
  );
  const version = createHash('sha256').update(script).update(style).digest('hex').slice(0, 12);
  const lines = Object.entries({ script, style, version }).map(
    ([name, text]) => `export const ${name}: string = ${JSON.stringify(text)};\n`,
  );
  writeFileSync(
    `${folder}.bundle.ts`,
    `/*!\n${licences(Object.keys(metafile.inputs))}\n*/\n\n${lines.join('')}`,
  );
}
