import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { YardmasterError } from '../../support/errors.js';
import { DataFolder, HOST } from './data-folder.js';
import { findRedisProgram, installAdvice } from './redis-program.js';

const READY = /ready to accept connections/i;
const OUTPUT_KEPT = 2000;
const LINES_SHOWN = 5;

/** A Redis on loopback that keeps its jobs from one run of `dev` to the next. */
export class PrivateRedis {
  readonly url: string;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #ready: Promise<void>;
  readonly #ended: Promise<void>;
  #hasEnded = false;
  #output = '';

  static async start(): Promise<PrivateRedis> {
    const program = findRedisProgram();
    if (!program) throw new YardmasterError('REDIS_UNAVAILABLE', installAdvice());
    const folder = new DataFolder();
    folder.lock();
    const redis = new PrivateRedis(program, folder, await folder.chooseUrl());
    await Promise.race([redis.#ready, redis.#ended]);
    redis.check();
    return redis;
  }

  private constructor(program: string, folder: DataFolder, url: URL) {
    this.url = url.href;
    const settings = {
      bind: HOST,
      port: url.port,
      dir: folder.path,
      pidfile: folder.pidFile,
      appendonly: 'yes',
      save: '',
    };
    this.#child = spawn(
      program,
      Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]),
    );
    this.#ready = new Promise((resolve) => {
      const keep = (chunk: Buffer | Error) => {
        const output = `${this.#output}${chunk}`;
        if (READY.test(output)) resolve();
        this.#output = output.slice(-OUTPUT_KEPT);
      };
      for (const stream of [this.#child.stdout, this.#child.stderr]) stream.on('data', keep);
      this.#child.on('error', keep);
    });
    this.#ended = new Promise((resolve) =>
      this.#child.on('close', () => {
        this.#hasEnded = true;
        folder.unlock();
        resolve();
      }),
    );
  }

  /** Throws if Redis has ended. */
  check(): void {
    if (!this.#hasEnded) return;
    const lastWords = this.#output.trim().split('\n').slice(-LINES_SHOWN).join('\n  ');
    throw new YardmasterError(
      'REDIS_UNAVAILABLE',
      `The private Redis has stopped. If it cannot read its data, delete .yardmaster/. It last said:\n  ${lastWords}`,
    );
  }

  stop(): Promise<void> {
    this.#child.kill('SIGTERM');
    return this.#ended;
  }
}
