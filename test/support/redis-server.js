import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** A real Redis on loopback, in a folder of its own. `REDIS_SERVER` names another binary, such as Valkey's. */
export class RedisServer {
  dir = mkdtempSync(join(tmpdir(), 'yardmaster-redis-'));

  /** `flags` are redis-server's: `RedisServer.start('--appendonly', 'yes')`. */
  static async start(...flags) {
    const server = new this();
    server.flags = flags;
    // Another test may take the port between our finding it and Redis binding it.
    for (let triesLeft = 3; ; triesLeft--) {
      server.port = await freePort();
      try {
        await server.start();
        return server;
      } catch (error) {
        if (triesLeft === 0) throw error;
      }
    }
  }

  get url() {
    return `redis://127.0.0.1:${this.port}`;
  }

  commandLine() {
    return ['--bind', '127.0.0.1', '--port', this.port, '--dir', this.dir, '--save', '', ...this.flags];
  }

  /** Starts again after `stop()`, on the same port and data. */
  start() {
    this.child = spawn(process.env.REDIS_SERVER ?? 'redis-server', this.commandLine());
    return new Promise((resolve, reject) => {
      let output = '';
      this.child.stdout.on('data', (chunk) => {
        output += chunk;
        if (/ready to accept connections|\+monitor/i.test(output)) resolve();
      });
      this.child.on('error', reject).on('exit', () => reject(new Error(`Redis did not start:\n${output}`)));
    });
  }

  async stop(signal = 'SIGTERM') {
    if (this.child.exitCode !== null || this.child.signalCode !== null) return;
    this.child.kill(signal);
    await once(this.child, 'exit');
  }

  async destroy() {
    await this.stop('SIGKILL');
    rmSync(this.dir, { recursive: true, force: true });
  }
}
