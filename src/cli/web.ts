import type { Yardmaster } from '../app.js';
import { defaultLogger } from '../support/default-logger.js';
import { Log } from '../support/log.js';
import { Place } from '../support/options.js';
import { toError } from '../support/thrown.js';
import { type ListenOptions, listen } from '../web/listen.js';
import { origin } from '../web/options.js';
import { exit, UsageError } from './exit.js';
import { applyFlags, type CommonFlags, WEB_PORT } from './flags.js';
import { openApp } from './operator.js';

export async function web(flags: CommonFlags & Partial<ListenOptions>): Promise<void> {
  applyFlags(flags);
  if (flags.host === '') throw new UsageError('--host is empty. Name an address, or leave it out.');
  const options = { port: WEB_PORT, ...flags, origin: readOrigin(flags.origin) };
  const app = await openApp();
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => exit(0));
  announce(await listen(app, options));
}

/** Under `yardmaster dev`, where another project may have the usual port. */
export async function webBesideServer(app: Yardmaster, port: number | undefined): Promise<void> {
  const listening = listen(app, { port: port ?? WEB_PORT });
  announce(await (port === undefined ? listening.catch(() => listen(app, { port: 0 })) : listening));
}

/** Not through the app's logger, which may be silent. */
function announce(url: string): void {
  new Log(defaultLogger(false)).info(`The dashboard is at ${url}`, { url });
}

function readOrigin(given: string | undefined): string | undefined {
  try {
    return given === undefined ? undefined : origin(given, Place.inCode('--origin'));
  } catch (error) {
    throw new UsageError(toError(error).message);
  }
}
