import { createHash } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { readdirSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { basename } from 'node:path';
import { messageReader } from './resp.js';

const DIST = new URL('../../dist/', import.meta.url);

/** The names of Yardmaster's scripts, by their hashes. */
const SCRIPTS = new Map();
for (const file of readdirSync(DIST, { recursive: true }).filter((name) => name.endsWith('.lua.js'))) {
  SCRIPTS.set((await import(new URL(file, DIST))).default.sha, basename(file, '.lua.js'));
}

/**
 * A faulty network between Yardmaster and a Redis, both on loopback.
 *
 * It emits `request` and then `reply` with a call, `{ name, args, reply, wire }`, just before passing each
 * on, so a listener that breaks `call.wire` loses exactly that message. A script's `name` is its file's
 * (`turn`, `enqueue`), and its `args` are its ARGV.
 */
export class RedisProxy extends EventEmitter {
  wires = new Set();
  /** What new connections meet: `open`, `refusing` or `silent`. */
  mode = 'open';
  #server = createServer({ noDelay: true }, (client) => this.#accept(client));

  /** `target` is Redis's port. Changing it later sends only new connections elsewhere. */
  static async start(target) {
    const proxy = new RedisProxy();
    proxy.target = target;
    await once(proxy.#server.listen(0, '127.0.0.1'), 'listening');
    proxy.url = `redis://127.0.0.1:${proxy.#server.address().port}`;
    return proxy;
  }

  /** Closes the open connections. */
  cut() {
    for (const wire of this.wires) wire.cut();
  }

  /** The open connections stay open, and carry nothing ever again. */
  silence() {
    for (const wire of this.wires) wire.silence();
  }

  /** Nothing gets through until `restore()`. Connections are `refusing`, or else `silent`. */
  partition(mode = 'refusing') {
    this.mode = mode;
    if (mode === 'silent') this.silence();
    else this.cut();
  }

  restore() {
    this.mode = 'open';
  }

  /** Calls `act` on the next `request` or `reply` that `matches`, and resolves to what it returns. */
  next(event, matches, act) {
    return new Promise((resolve) => {
      const listener = (call) => {
        if (!matches(call)) return;
        this.off(event, listener);
        resolve(act(call));
      };
      this.on(event, listener);
    });
  }

  async close() {
    this.cut();
    await new Promise((resolve) => this.#server.close(resolve));
  }

  #accept(client) {
    if (this.mode === 'refusing') return void client.destroy();
    const wire = new Wire(this, client);
    this.wires.add(wire);
    client.on('close', () => this.wires.delete(wire));
    if (this.mode === 'silent') wire.silence();
  }
}

/** One client's connection. */
class Wire {
  #state = 'open';
  #unanswered = [];
  #lastRequest;

  constructor(proxy, client) {
    this.proxy = proxy;
    this.client = client;
    this.redis = connect({ host: '127.0.0.1', port: proxy.target, noDelay: true });
    const onRequest = messageReader((words, bytes) => this.#request(words, bytes));
    const onReply = messageReader((reply, bytes) => this.#reply(reply, bytes));
    client.on('data', onRequest).on('close', () => this.#state !== 'delayed' && this.redis.end());
    this.redis.on('data', onReply).on('close', () => this.isOpen && client.end());
    // A reset is followed by `close`.
    for (const socket of [client, this.redis]) socket.on('error', () => {});
  }

  get isOpen() {
    return this.#state === 'open';
  }

  cut() {
    if (this.isOpen) this.#state = 'cut';
    this.client.destroy();
  }

  silence() {
    if (this.isOpen) this.#state = 'silent';
  }

  /**
   * For a `request` listener: the client finds its connection closed, but the request is still on its way.
   * Returns a function that delivers it, and resolves once Redis has carried it out.
   */
  delay() {
    const bytes = this.#lastRequest;
    this.#state = 'delayed';
    this.client.destroy();
    return async () => {
      if (!this.redis.closed) await new Promise((resolve) => this.redis.end(bytes).on('close', resolve));
    };
  }

  #request(words, bytes) {
    if (!this.isOpen) return;
    const call = { ...describe(words), wire: this };
    this.#lastRequest = bytes;
    this.proxy.emit('request', call);
    if (!this.isOpen) return;
    this.#unanswered.push(call);
    this.redis.write(bytes);
  }

  #reply(reply, bytes) {
    if (!this.isOpen) return;
    const isPublished = reply?.[0] === 'message';
    if (!isPublished) this.proxy.emit('reply', Object.assign(this.#unanswered.shift() ?? {}, { reply }));
    if (this.isOpen) this.client.write(bytes);
  }
}

function describe([word, ...args]) {
  const command = word.toLowerCase();
  if (command !== 'eval' && command !== 'evalsha') return { name: command, args };
  const sha = command === 'eval' ? createHash('sha1').update(args[0]).digest('hex') : args[0];
  return { name: SCRIPTS.get(sha), args: args.slice(2 + Number(args[1])) };
}
