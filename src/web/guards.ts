// Who may ask what. Every request passes these before anything is read from Redis.
import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { MiddlewareHandler } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { auth as credentialsIn } from 'hono/utils/basic-auth';
import type { Settings } from './options.js';

export interface Env {
  Bindings: { incoming?: IncomingMessage };
  Variables: { user: string };
}

const HEADERS = {
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  'X-Content-Type-Options': 'nosniff',
  // Under no-referrer, browsers post our own forms with "Origin: null".
  'Referrer-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Cache-Control': 'no-store',
};

const LARGEST_FORM = 64 * 1024;
const LONGEST_NAME = 200;
const ANONYMOUS = 'dashboard';

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1])$/.test(host);
}

export function guard(settings: Settings): MiddlewareHandler<Env> {
  return async (c, next) => {
    for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
    const request = c.req.raw;
    if (settings.checksHost && !isOurHost(new URL(request.url), settings))
      return c.text('This dashboard answers only to localhost. Behind a proxy, start it with --origin.', 403);

    const user = await identify(request, c.env.incoming, settings);
    if (user instanceof Response) return user;
    if (!user) {
      if (typeof settings.auth === 'function') return c.text('You may not use this dashboard.', 403);
      return c.text('Give the password, under your own name.', 401, {
        'WWW-Authenticate': 'Basic realm="Yardmaster", charset="UTF-8"',
      });
    }
    c.set('user', user.slice(0, LONGEST_NAME));

    if (request.method !== 'GET' && request.method !== 'HEAD') {
      if (isCrossOrigin(request, settings))
        return c.text("Only the dashboard's own pages may post to it.", 403);
      if (settings.readOnly) return c.text('This dashboard is read-only.', 403);
    }
    return next();
  };
}

function isOurHost({ host, hostname }: URL, { origin }: Settings): boolean {
  return isLoopback(hostname) || (origin !== undefined && host === new URL(origin).host);
}

async function identify(
  request: Request,
  incoming: IncomingMessage | undefined,
  { auth }: Settings,
): Promise<string | Response | undefined> {
  if (auth === 'none') return ANONYMOUS;
  if (typeof auth === 'function') {
    const verdict = await auth(request, incoming);
    if (typeof verdict === 'string' || verdict instanceof Response) return verdict;
    return verdict === true ? ANONYMOUS : undefined;
  }
  const given = credentialsIn(request);
  // Digests have one length, so the time taken tells nothing of the password's.
  const digest = (password: string) => hash('sha256', password, 'buffer');
  if (!given || !timingSafeEqual(digest(given.password), digest(auth.password))) return undefined;
  return given.username || ANONYMOUS;
}

/**
 * Browsers send Sec-Fetch-Site only over HTTPS and to localhost, but Origin with every post. So a post that names no
 * source is a script's, which has no visitor's credentials to borrow.
 */
function isCrossOrigin({ headers, url }: Request, settings: Settings): boolean {
  const [site, source] = [headers.get('Sec-Fetch-Site'), headers.get('Origin') ?? headers.get('Referer')];
  if (site) return site !== 'same-origin';
  if (source === null) return false;
  if (!URL.canParse(source)) return true;
  const { origin, host } = new URL(source);
  // By host, since a proxy may have changed the scheme.
  return origin !== settings.origin && host !== new URL(url).host;
}

export async function readForm({ body }: Request): Promise<URLSearchParams> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > LARGEST_FORM) throw new HTTPException(413, { message: 'A form can have 64 KiB at most.' });
    chunks.push(chunk);
  }
  return new URLSearchParams(Buffer.concat(chunks).toString());
}
