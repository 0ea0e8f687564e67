import { brand } from '../support/brand.js';
import { type ErrorCode, YardmasterError } from '../support/errors.js';

/** A call that Redis did not answer, or refused. It never keeps the client's error, which holds the payloads. */
export class RedisError extends YardmasterError {
  /** False only if the call certainly changed nothing, and never will. */
  readonly mayHaveRun: boolean;

  constructor(code: ErrorCode, message: string, mayHaveRun = false) {
    super(code, message);
    this.mayHaveRun = mayHaveRun;
  }
}
brand(RedisError, 'RedisError');

/** Replies that say "not here" or "not now". A fresh connection, a little later, gets past them. */
const PASSING_REPLY =
  /^(MOVED|ASK|TRYAGAIN|CLUSTERDOWN|LOADING|BUSY|READONLY|MASTERDOWN|UNBLOCKED|NOREPLICAS|ERR max number of clients)\b/;
const PASSING_NETWORK_FAULT = /^(ECONN\w+|ETIMEDOUT|EPIPE|E(HOST|NET)\w+|ENOENT|EADDRNOTAVAIL|EMFILE)$/;

const REMEDIES: [cause: RegExp, remedy: string][] = [
  [/^Sentinel says/, 'Check sentinelUsername and sentinelPassword.'],
  [/^(WRONGPASS|NOAUTH)|invalid password/, 'Check the user and password, as in redis://user:password@host.'],
  [/NOPERM|ACL failure|can't (run|access)/, 'Give the user the permissions that docs/redis.md lists.'],
  [/^OOM/, 'Redis is full: raise its maxmemory, or let servers drain the queues.'],
  [/^CROSSSLOT/, "On Redis Cluster the app's prefix needs a hash tag, like prefix: '{jobs}:'."],
  [
    /WRONGTYPE/,
    "Another program uses one of Yardmaster's keys: run `yardmaster doctor` to find it. Give the app a prefix, or a database of its own.",
  ],
  [/DB index|SELECT is not allowed/, 'Check the database number.'],
  [/ENOTFOUND|EAI_AGAIN/, 'Check the host name.'],
  [/altnames/, 'Use the host name that is in the certificate, or pass it as tls: { servername }.'],
  [/certificate required/, "This Redis wants a client's certificate: pass it as tls: { cert, key }."],
  [
    /certificate/i,
    'For a private authority, pass it as redis: { url, tls: { ca } }, or set NODE_EXTRA_CA_CERTS.',
  ],
  [/Protocol error|wrong version number/, 'Check the port, and whether this Redis wants TLS (rediss://).'],
];

/** Whether Redis itself answered with this error, so that the call did not get lost on the way. */
export function isReply(error: Error): boolean {
  return error.name === 'ReplyError';
}

export function willPass(error: NodeJS.ErrnoException): boolean {
  if (isReply(error)) return PASSING_REPLY.test(error.message);
  if (error.name === 'ParserError') return false;
  return error.code === undefined || PASSING_NETWORK_FAULT.test(error.code);
}

/** `EAI_AGAIN` too: that is how many resolvers, such as Docker's, answer a name that they do not have. */
export function isUnknownHost({ code }: NodeJS.ErrnoException): boolean {
  return code === 'ENOTFOUND' || code === 'EAI_AGAIN';
}

/** Redis refused to use `key`, for work that is tried again. */
export function keyRefusal(key: string, cause: string, consequence: string): RedisError {
  const remedy = remedyFor(cause) ?? '';
  const message = `Redis refused to use the key "${key}": ${cause.replace(/[.\s]+$/, '')}. ${consequence} ${remedy}`;
  return new RedisError('REDIS_REFUSED', message.trimEnd());
}

function remedyFor(cause: string): string | undefined {
  return REMEDIES.find(([pattern]) => pattern.test(cause))?.[1];
}

export function refusal(error: Error, where: string): RedisError {
  if (error instanceof RedisError) return error;
  // Redis repeats the arguments of a command that it does not know.
  const cause = error.message.replace(/,? with args beginning with.*/s, '').replace(/[.\s]+$/, '');
  const remedy = remedyFor(cause);
  const message = `Redis at ${where} cannot be used: ${cause}.${remedy ? ` ${remedy}` : ''}`;
  return new RedisError('REDIS_REFUSED', message);
}
