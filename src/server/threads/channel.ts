import { type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { type Deferred, deferred } from '../../support/deferred.js';
import { type PackedError, packError, unpackError } from './portable.js';

type Method = (...args: never[]) => unknown;
type Methods<Side> = Record<keyof Side, Method>;

/** A call with no `id` wants no reply. */
type Call = { method: string; args: unknown[]; id?: number };
type Reply = { replyTo: number; result?: unknown; error?: PackedError };

/** Lets two threads call each other's methods. */
export class Channel<Remote extends Methods<Remote>> {
  readonly #awaited = new Map<number, Deferred<unknown>>();
  #local: object = {};
  #lastId = 0;
  #closedBy: Error | undefined;

  constructor(private readonly port: MessagePort) {}

  /** Whether the other side owes a reply. */
  get isWaiting(): boolean {
    return this.#awaited.size > 0;
  }

  /** Starts answering the other side's calls. */
  listen<Local extends Methods<Local>>(local: Local): void {
    this.#local = local;
    this.port.on('message', (message) => this.#receive(message));
  }

  /** Sent at once, even if this thread never yields again. */
  tell<Name extends keyof Remote & string>(method: Name, ...args: Parameters<Remote[Name]>): void {
    this.port.postMessage({ method, args } satisfies Call);
  }

  ask<Name extends keyof Remote & string>(
    method: Name,
    ...args: Parameters<Remote[Name]>
  ): Promise<Awaited<ReturnType<Remote[Name]>>> {
    if (this.#closedBy) return Promise.reject(this.#closedBy);
    const [id, reply] = [++this.#lastId, deferred<unknown>()];
    this.port.postMessage({ method, args, id } satisfies Call);
    this.#awaited.set(id, reply);
    return reply.promise as Promise<Awaited<ReturnType<Remote[Name]>>>;
  }

  /** Handles what has arrived, without waiting for the event loop. */
  drain(): void {
    for (let next = receiveMessageOnPort(this.port); next; next = receiveMessageOnPort(this.port))
      this.#receive(next.message);
  }

  /** Calls that are unanswered, and those made later, reject with `reason`. */
  close(reason: Error): void {
    this.#closedBy = reason;
    this.port.close();
    for (const reply of this.#awaited.values()) reply.reject(reason);
    this.#awaited.clear();
  }

  #receive(message: Call | Reply): void {
    if ('method' in message) return void this.#answer(message);
    const reply = this.#awaited.get(message.replyTo);
    this.#awaited.delete(message.replyTo);
    if (message.error) reply?.reject(unpackError(message.error));
    else reply?.resolve(message.result);
  }

  async #answer({ method, args, id }: Call): Promise<void> {
    const call = () => Reflect.get(this.#local, method).apply(this.#local, args);
    if (id === undefined) return call();
    try {
      this.port.postMessage({ replyTo: id, result: await call() } satisfies Reply);
    } catch (thrown) {
      this.port.postMessage({ replyTo: id, error: packError(thrown) } satisfies Reply);
    }
  }
}
