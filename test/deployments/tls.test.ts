import { once } from 'node:events';
import { createServer } from 'node:tls';
import { expect, onTestFinished } from 'vitest';
import { test } from '../support/cli.js';
import { asFlags, expectToWork, makeCertificates, startRedis } from '../support/deployments.js';
import { freePort } from '../support/redis-server.js';

async function startTlsRedis(clientCertificates = 'no') {
  const certificates = makeCertificates();
  const port = await freePort();
  await startRedis(
    ...asFlags({ ...certificates.settings, 'tls-port': port, 'tls-auth-clients': clientCertificates }),
  );
  return { ...certificates, port, url: `rediss://localhost:${port}` };
}

test('a server and its heartbeat thread trust a private authority', async ({ newApp }) => {
  const { url, ca } = await startTlsRedis();
  await expectToWork(newApp({ redis: { url, tls: { ca } } }));
});

test("a Redis that wants the client's certificate gets it, or the error asks for one", async ({ newApp }) => {
  const { url, ca, cert, key } = await startTlsRedis('yes');
  await expectToWork(newApp({ redis: { url, tls: { ca, cert, key } } }));
  await expect(newApp({ redis: { url, tls: { ca } } }).start()).rejects.toThrow('tls: { cert, key }');
});

test('the command trusts the authority in NODE_EXTRA_CA_CERTS', async ({ project }) => {
  const { url, caFile } = await startTlsRedis();
  project.write({
    'jobs.js': `
      import { Yardmaster } from 'yardmaster';
      export const app = new Yardmaster({ lease: '2s' });
      let beats = 0;
      app.on('heartbeat', () => console.log('Beat', ++beats));`,
  });
  const server = await project.serve(['-r', 'jobs.js'], { REDIS_URL: url, NODE_EXTRA_CA_CERTS: caFile });
  await server.prints(/Beat 2/);
  expect(await server.kill('SIGTERM')).toMatchObject({ code: 0, stderr: '' });
});

test('a certificate from an unknown authority, or for another name, is refused', async ({ newApp }) => {
  const { url, port, ca } = await startTlsRedis();
  await expect(newApp({ redis: url }).start()).rejects.toThrow('For a private authority');
  const byAddress = `rediss://127.0.0.1:${port}`;
  await expect(newApp({ redis: { url: byAddress, tls: { ca } } }).start()).rejects.toThrow(
    'tls: { servername }',
  );
  await expectToWork(newApp({ redis: { url: byAddress, tls: { ca, servername: 'localhost' } } }));
});

test('the host name is sent, for a provider that routes by it', async ({ newApp }) => {
  const { ca, cert, key } = makeCertificates();
  const names = [];
  const provider = createServer({ cert, key }, (socket) => {
    names.push(socket.servername);
    socket.on('error', () => {}).once('data', () => socket.end('-ERR no such database\r\n'));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void provider.close());
  await once(provider, 'listening');

  const app = newApp({ redis: { url: `rediss://localhost:${provider.address().port}`, tls: { ca } } });
  await expect(app.start()).rejects.toThrow('no such database');
  expect(new Set(names)).toEqual(new Set(['localhost']));
});

test('TLS on one side only gets an error that mentions it', async ({ newApp, redisServer }) => {
  const { port } = await startTlsRedis();
  const urls = [`redis://localhost:${port}`, `rediss://localhost:${redisServer.port}`];
  await Promise.all(urls.map((redis) => expect(newApp({ redis }).start()).rejects.toThrow('rediss://')));
});
