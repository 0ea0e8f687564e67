import { once } from 'node:events';
import { createServer } from 'node:http';
import { dashboard } from 'yardmaster/web';
import { test as base } from './cli.js';

/** Posts as one of the dashboard's own forms would. */
export function post(url, fields = {}, headers = {}) {
  const body = new URLSearchParams(fields);
  return fetch(url, {
    method: 'POST',
    body,
    redirect: 'manual',
    headers: { Origin: new URL(url).origin, ...headers },
  });
}

export async function html(url, headers = {}) {
  return (await fetch(url, { headers })).text();
}

export function unescaped(text) {
  const characters = { amp: '&', lt: '<', gt: '>', quot: '"', '#39': "'" };
  return text.replace(/&(amp|lt|gt|quot|#39);/g, (_entity, name) => characters[name]);
}

/** Opens a page that confirms an action, and submits its form with these fields besides those of the address. */
export async function confirm(url, fields = {}, headers = {}) {
  const [, action] = /<form class="confirmation" method="post" action="([^"]*)"/.exec(
    await html(url, headers),
  );
  const target = new URL(unescaped(action), url);
  const inputs = [...new URL(url).searchParams].filter(([name]) => !target.searchParams.has(name));
  return post(target, [...inputs, ...Object.entries(fields)], headers);
}

export function storedJob(fields = {}) {
  const jid = crypto.randomUUID().replaceAll('-', '').slice(0, 24);
  return JSON.stringify({
    class: 'Webhook',
    queue: 'default',
    args: [],
    jid,
    enqueued_at: Date.now() / 1000,
    ...fields,
  });
}

export const test = base.extend({
  /** Listens on loopback with a request listener. Resolves to the URL. */
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
  serve: async ({}, use) => {
    const servers = [];
    await use(async (listener) => {
      const server = createServer(listener).listen(0, '127.0.0.1');
      servers.push(server);
      await once(server, 'listening');
      return `http://127.0.0.1:${server.address().port}/`;
    });
    for (const server of servers) server.close().closeAllConnections();
  },

  /** The URL of the app's dashboard. */
  web: async ({ serve, app }, use) => use(await serve(dashboard(app, { auth: 'none' }))),
});
