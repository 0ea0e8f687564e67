import { type Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { Yardmaster } from '../app.js';
import { SECOND } from '../support/duration.js';
import type { YardmasterError } from '../support/errors.js';
import { within } from '../support/sleeper.js';
import { script, style } from './browser.bundle.js';
import { commandLine } from './command.js';
import { type Env, guard, readForm } from './guards.js';
import type { Handler } from './hosts.js';
import { Operations } from './operations.js';
import type { Settings } from './options.js';
import { type Action, isOutage, orRefusal, type Page } from './page.js';
import { link, Params } from './params.js';
import { Renderer } from './renderer.js';
import { ACTIONS, PAGES } from './routes.js';

/** An action that takes longer goes on in the background. */
const LONGEST_WAIT = 2 * SECOND;

const ICON =
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" fill="none" stroke="#3b82f6" stroke-width="2">' +
  '<path d="M0 8h16M3 8l5-5h8M3 8l5 5h8"/></svg>';

const ASSETS = [
  ['main.js', 'text/javascript; charset=utf-8', script],
  ['main.css', 'text/css; charset=utf-8', style],
  ['icon.svg', 'image/svg+xml', ICON],
] as const;

/** The whole dashboard, as a function from request to response. */
export function site(app: Yardmaster, settings: Settings): Handler {
  const { admin, runtime } = app;
  const { basePath } = settings;
  const operations = new Operations();
  const renderer = new Renderer(app, settings, operations);

  async function show(
    c: Context<Env>,
    page: Page,
    params: Params,
    problem?: YardmasterError,
  ): Promise<Response> {
    const { url, signal } = c.req.raw;
    const { html, status } = await renderer.render(page, { url, params, signal, problem });
    return c.html(html, status);
  }

  async function act(c: Context<Env>, action: Action): Promise<Response> {
    const params = new Params(new URLSearchParams([...(await readForm(c.req.raw)), ...queryOf(c)]));
    const user = c.get('user');
    const operation = await orRefusal(async () => {
      if (action.needsPreview?.(params)) return undefined;
      const started = operations.start(action.prepare({ admin, params, user }));
      await within(LONGEST_WAIT, started.ended);
      // Had Redis been lost, the work might be done in part, and the notice on the next page says so.
      if (started.outcome instanceof Error && !isOutage(started.outcome)) throw started.outcome;
      return started;
    });
    if (!operation || operation instanceof Error) return show(c, action.page, params, operation);
    const { next } = operation.work;
    return c.redirect(`${next}${next.includes('?') ? '&' : '?'}done=${operation.id}`, 303);
  }

  async function showCommand(c: Context<Env>, action: Action): Promise<Response> {
    const order = { admin, params: new Params(queryOf(c)), user: c.get('user') };
    const work = await orRefusal(async () => action.prepare(order));
    return work instanceof Error
      ? c.text(work.message, 400)
      : c.text(commandLine(work.command, runtime.connection.prefix));
  }

  const hono = new Hono<Env>().use(guard(settings));
  // Links are relative, so the first page has to end in a slash.
  if (basePath) hono.get(basePath, (c) => c.redirect(`./${basePath.split('/').at(-1)}/`));
  for (const [name, type, text] of ASSETS) {
    const headers = { 'Content-Type': type, 'Cache-Control': 'private, max-age=31536000, immutable' };
    hono.get(`${basePath}/${name}`, (c) => c.body(text, 200, headers));
  }
  for (const [name, page] of Object.entries(PAGES))
    hono.get(`${basePath}/${name}`, (c) => show(c, page, new Params(queryOf(c))));
  for (const [name, action] of Object.entries(ACTIONS)) {
    hono.get(`${basePath}/${name}`, (c) => show(c, action.page, new Params(queryOf(c))));
    hono.post(`${basePath}/${name}`, (c) => act(c, action));
    hono.get(`${basePath}/${name}/command`, (c) => showCommand(c, action));
  }
  hono.post(`${basePath}/stop`, (c) => {
    const operation = operations.get(c.req.query('id') ?? '');
    operation?.stop();
    return c.redirect(link('./', { done: operation?.id }), 303);
  });

  hono.notFound((c) => c.text(`There is no such page. The dashboard's basePath is ${basePath || '/'}.`, 404));
  hono.onError((error, c) => {
    if (error instanceof HTTPException) return c.text(error.message, error.status);
    if (!c.req.raw.signal.aborted) runtime.log.error('The dashboard failed to answer', { error });
    return c.text('The dashboard failed. Its log says why.', 500);
  });
  return async (request, incoming) => hono.fetch(request, { incoming });
}

function queryOf(c: Context<Env>): URLSearchParams {
  return new URL(c.req.url).searchParams;
}
