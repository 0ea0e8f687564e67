import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import type { Yardmaster } from '../app.js';
import { YardmasterError } from '../support/errors.js';
import { isLoopback } from './guards.js';
import { forHosts } from './hosts.js';
import { PASSWORD_VARIABLE, passwordAuth, type Settings } from './options.js';
import { site } from './site.js';

export interface ListenOptions extends Pick<Settings, 'origin' | 'label'> {
  readonly port: number;
  readonly host?: string;
  readonly readOnly?: boolean;
  /** False lets everyone in, wherever it listens. */
  readonly auth?: boolean;
}

/** Serves the dashboard on a port of its own. Resolves to its URL. */
export async function listen(app: Yardmaster, options: ListenOptions): Promise<string> {
  const { port, host = '127.0.0.1', readOnly = false, auth = true, origin, label } = options;
  const checksHost = isLoopback(host);
  const isPrivate = checksHost && origin === undefined;
  const needsPassword = auth && (!isPrivate || Boolean(process.env[PASSWORD_VARIABLE]));
  const choices = 'Set it, stay on loopback, or add --no-auth if something else authenticates.';
  const settings = { basePath: '', readOnly, origin, label, checksHost };
  const handler = site(app, { ...settings, auth: needsPassword ? passwordAuth(choices) : 'none' });

  const server = createServer(forHosts(handler)).listen(port, host);
  await once(server, 'listening').catch(({ code }: NodeJS.ErrnoException) => {
    throw new YardmasterError(
      'INVALID_CONFIG',
      `Cannot serve the dashboard on port ${port} of ${host} (${code}). Choose another with --port.`,
    );
  });
  server.on('error', (error) => app.runtime.log.warn("The dashboard's port had an error", { error }));
  return `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}/`;
}
