// Builds dist/: Lua scripts, the heartbeat thread and the dashboard's assets become modules for tsc to compile.
import { spawnSync } from 'node:child_process';
import { chmodSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { embedAssets } from './embed-assets.js';
import { embedLua } from './embed-lua.js';
import { embedThread } from './embed-thread.js';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const sources = readdirSync('src', { recursive: true }).map((file) => join('src', file));
for (const stale of ['dist', ...sources.filter((file) => file.endsWith('.lua.ts'))]) {
  rmSync(stale, { recursive: true, force: true });
}

embedLua(sources.filter((file) => file.endsWith('.lua')));
await embedThread('src/server/heartbeat-thread.ts');
await embedAssets('src/web/browser');

const { status } = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: 'inherit' });
if (status !== 0) process.exit(1);
chmodSync('dist/cli/main.js', 0o755);
