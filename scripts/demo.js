// Runs the example application in a scratch folder: its workers under `yardmaster dev`, and its tour beside them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const cwd = mkdtempSync(join(tmpdir(), 'yardmaster-demo-'));
const fromRoot = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const children = [];
const exits = [];
let isStopping = false;

function start(args, REDIS_URL, onExit = stop) {
  // A Redis or a config file that this shell names belongs to some other application.
  const inherited = Object.entries(process.env).filter(([name]) => !/^(REDIS|YARDMASTER)_/.test(name));
  const env = { ...Object.fromEntries(inherited), REDIS_URL, REPORT_SCHEDULE: '*/3 * * * * *' };
  const child = spawn(process.execPath, args, { cwd, env, stdio: 'inherit' });
  children.push(child);
  exits.push(once(child, 'exit').finally(onExit));
}

function stop() {
  isStopping = true;
  for (const child of children) child.kill();
}

/** Someone at a terminal gets time to look at what the tour has left. */
function endTour() {
  if (isStopping || !process.stdout.isTTY) stop();
  else console.log('The dashboard stays up, at the address printed before the tour. Ctrl-C ends it.');
}

async function redisUrl() {
  const file = join(cwd, '.yardmaster/url');
  while (!isStopping) {
    const url = existsSync(file) && readFileSync(file, 'utf8').trim();
    if (url) return url;
    await setTimeout(50);
  }
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, stop);

start([fromRoot('dist/cli/main.js'), 'dev', '-r', fromRoot('examples/demo/workers')]);
const url = await redisUrl();
if (url)
  start([fromRoot('node_modules/jiti/lib/jiti-cli.mjs'), fromRoot('examples/demo/tour.ts')], url, endTour);

const results = await Promise.all(exits);
rmSync(cwd, { recursive: true });
process.exitCode = results.some(([code]) => code) ? 1 : 0;
