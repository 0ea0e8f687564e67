// One run of one library: a fresh Redis, and the processes that the scenario starts against it.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { RedisServer } from '../../test/support/redis-server.js';
import { loadLibrary } from '../libraries/index.js';
import { RedisProbe } from './redis-probe.js';

const TIME_LIMIT = 300_000;

/** A process that holds one library, and performs the actions that it is sent, one at a time. */
class LibraryProcess {
  constructor(setup, signal) {
    // Its output goes to stderr, so that nothing mixes with the report.
    this.child = fork(new URL('process.js', import.meta.url), [JSON.stringify(setup)], {
      stdio: ['ignore', 2, 2, 'ipc'],
      signal,
      killSignal: 'SIGKILL',
    });
    this.role = setup.role;
    this.exited = new Promise((resolve) => this.child.on('exit', resolve));
    // An abort or a closed channel also ends in an exit, which `reply` reports.
    this.child.on('error', () => {});
  }

  async reply() {
    const [message] = await Promise.race([once(this.child, 'message'), this.exited.then(() => [])]);
    if (message === undefined) throw new Error(`the ${this.role} process ended unexpectedly`);
    return message.result;
  }

  call(action, input = {}) {
    this.child.send({ action, input });
    return this.reply();
  }

  async exit() {
    if (this.child.connected) this.child.disconnect();
    await this.exited;
  }

  async kill() {
    this.child.kill('SIGKILL');
    await this.exited;
  }
}

export async function runTrial(scenario, { benchCase, library }, options) {
  const title = [scenario.name, benchCase.name].filter(Boolean).join(' ');
  const { jobKeys } = await loadLibrary(library);
  const redisServer = await RedisServer.start('--appendonly', 'no');
  const redis = new RedisProbe(redisServer.url, jobKeys);
  const processes = [];
  const overdue = new AbortController();
  const timer = setTimeout(() => overdue.abort(new Error(`no result in ${TIME_LIMIT / 1000} s`)), TIME_LIMIT);
  const signal = AbortSignal.any([options.signal, overdue.signal]);

  async function spawn(role, clientOptions = {}) {
    const isProfiled = options.profile && library === 'yardmaster';
    const profile = isProfiled ? `${title} ${role}`.replace(/\W+/g, '-') : undefined;
    const setup = { scenario: scenario.name, library, role, profile, url: redisServer.url, clientOptions };
    const started = new LibraryProcess(setup, signal);
    processes.push(started);
    await started.reply();
    return started;
  }

  try {
    const figures = await scenario.run({ spawn, redis, signal, seconds: options.seconds }, benchCase);
    await Promise.all(processes.map((started) => started.exit()));
    return figures;
  } catch (error) {
    throw new Error(`${title}, ${library}: ${(signal.reason ?? error).message}`, { cause: error });
  } finally {
    clearTimeout(timer);
    await Promise.all(processes.map((started) => started.kill()));
    redis.close();
    await redisServer.destroy();
  }
}
