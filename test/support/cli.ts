import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, vi } from 'vitest';
import { test as base } from './fixtures.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(ROOT, 'dist/cli/main.js');

/** A child process, with its output so far. */
class Child {
  stdout = '';
  stderr = '';

  constructor(args, options) {
    // A group of its own, so that clean-up reaches whatever it started.
    this.process = spawn(process.execPath, args, { ...options, detached: true });
    this.process.stdout.setEncoding('utf8').on('data', (text) => {
      this.stdout += text;
    });
    this.process.stderr.setEncoding('utf8').on('data', (text) => {
      this.stderr += text;
    });
    /** Resolves to `{ code, signal, stdout, stderr }`. */
    this.exited = new Promise((resolve) =>
      this.process.on('close', (code, signal) =>
        resolve({ code, signal, stdout: this.stdout, stderr: this.stderr }),
      ),
    );
  }

  /** The JSON log lines so far. */
  get logs() {
    const whole = this.stdout.split('\n').slice(0, -1);
    return whole.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line));
  }

  async prints(pattern) {
    // The global `expect.poll` loses track of concurrent tests.
    await vi.waitFor(() => expect(this.stdout + this.stderr).toMatch(pattern), {
      timeout: 30_000,
      interval: 20,
    });
    return this;
  }

  kill(signal) {
    this.process.kill(signal);
    return this.exited;
  }

  async destroy() {
    try {
      process.kill(-this.process.pid, 'SIGKILL');
    } catch {
      // The whole group has gone already.
    }
    await this.exited;
  }
}

/** A folder that has this package installed, and REDIS_URL set for all that runs in it. */
class Project {
  dir = mkdtempSync(join(tmpdir(), 'yardmaster-project-'));
  children = [];
  isDestroyed = false;

  constructor(redisUrl) {
    this.env = { ...process.env, REDIS_URL: redisUrl, NODE_ENV: '' };
    this.write({ 'package.json': '{ "type": "module" }' });
    mkdirSync(join(this.dir, 'node_modules'));
    symlinkSync(ROOT, join(this.dir, 'node_modules/yardmaster'));
    symlinkSync(join(ROOT, 'node_modules/ioredis'), join(this.dir, 'node_modules/ioredis'));
  }

  write(files) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.dir, name)), { recursive: true });
      writeFileSync(join(this.dir, name), text);
    }
  }

  node(args, env = {}, cwd = this.dir) {
    this.children.push(new Child(args, { cwd, env: { ...this.env, ...env } }));
    return this.children.at(-1);
  }

  /** Starts the `yardmaster` command. Await `.exited` for its result. */
  yardmaster(args, env) {
    return this.node([CLI, ...args], env);
  }

  /** Starts `yardmaster run`, and resolves once it is serving. */
  serve(args, env) {
    return this.yardmaster(['run', ...args], env).prints(/Serving/);
  }
}

export const test = base.extend({
  project: async ({ redisServer }, use) => {
    const project = new Project(redisServer.url);
    await use(project);
    project.isDestroyed = true;
    await Promise.all(project.children.map((child) => child.destroy()));
    rmSync(project.dir, { recursive: true, force: true });
  },
});
