// Stands in for the shops' own servers, which receive our webhooks.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

/** It takes `burst` requests and then asks for a second's rest. The first `failures` get a 500. */
export async function startReceiver({ burst = Infinity, failures = 0 }) {
  const received = new Set<unknown>();
  let [requests, taken, restsUntil] = [0, 0, 0];

  const server = createServer((request, response) => {
    if (++requests <= failures) return response.writeHead(500).end();
    if (taken === burst) [taken, restsUntil] = [0, performance.now() + 900];
    if (performance.now() < restsUntil) return response.writeHead(429, { 'Retry-After': '1' }).end();
    taken++;
    received.add(request.headers['idempotency-key']);
    return response.writeHead(204).end();
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`, received };
}
