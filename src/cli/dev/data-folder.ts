import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { resolve } from 'node:path';
import { YardmasterError } from '../../support/errors.js';

export const HOST = '127.0.0.1';
const NAME = '.yardmaster';

/** Where the private Redis keeps its data, and what one run of `dev` leaves for the next. */
export class DataFolder {
  readonly path = resolve(NAME);
  /** The lock. Redis takes it over as its own pid file, so it holds for as long as that Redis lives. */
  readonly pidFile = resolve(NAME, 'redis.pid');
  readonly #urlFile = resolve(NAME, 'url');

  /** Two Redis servers that wrote to one folder would corrupt it. */
  lock(): void {
    if (existsSync(this.pidFile) && !isAlive(Number(read(this.pidFile)))) this.unlock();
    try {
      mkdirSync(this.path, { recursive: true });
      writeFileSync(resolve(this.path, '.gitignore'), '*\n');
      writeFileSync(this.pidFile, String(process.pid), { flag: 'wx' });
    } catch (error) {
      const problem = existsSync(this.pidFile)
        ? `Another "yardmaster dev" is using ${NAME}/. Stop it, or share its Redis with --redis ` +
          `${read(this.#urlFile) || 'URL'}. If none is running, delete ${NAME}/redis.pid.`
        : `Cannot keep data in ${NAME}/ (${(error as Error).message}). Work in another folder, or pass --redis.`;
      throw new YardmasterError('REDIS_UNAVAILABLE', problem);
    }
  }

  unlock(): void {
    rmSync(this.pidFile, { force: true });
  }

  /** The same as last time if its port is free, so that REDIS_URL in another terminal stays right. */
  async chooseUrl(): Promise<URL> {
    const lastPort = Number(/:(\d+)$/.exec(read(this.#urlFile))?.[1] ?? 0);
    const url = `redis://${HOST}:${await freePort(lastPort).catch(() => freePort(0))}`;
    writeFileSync(this.#urlFile, `${url}\n`);
    return new URL(url);
  }
}

async function freePort(wanted: number): Promise<number> {
  const server = createServer().listen(wanted, HOST);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

function read(file: string): string {
  return existsSync(file) ? readFileSync(file, 'utf8').trim() : '';
}

/** An empty pid file, read as 0, counts as alive: its owner is in the middle of writing it. */
function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
