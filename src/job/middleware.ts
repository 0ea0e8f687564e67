type Middleware<Subject> = (subject: Subject, next: () => Promise<unknown>) => unknown;

/** What `next` returns: a promise that knows whether anyone waits for it. */
class Rest extends Promise<unknown> {
  static override readonly [Symbol.species] = Promise;
  isAwaited = false;
  isPending = true;

  static of(work: Promise<unknown>): Rest {
    const rest = new Rest((resolve) => resolve(work));
    const end = () => {
      rest.isPending = false;
    };
    rest.then(end, end);
    rest.isAwaited = false;
    return rest;
  }

  // biome-ignore lint/suspicious/noThenProperty: it is a promise.
  override then<A, B>(...handlers: Parameters<typeof Promise.prototype.then<A, B>>): Promise<A | B> {
    this.isAwaited = true;
    return super.then(...handlers);
  }
}

/** Runs `core` inside the chain, whose first member is outermost. */
export async function traverse<Subject>(
  chain: readonly Middleware<Subject>[],
  subject: Subject,
  core: () => unknown,
  from = 0,
): Promise<unknown> {
  const middleware = chain[from];
  if (!middleware) return core();

  let rest: Rest | undefined;
  const result = await middleware(subject, () => {
    rest = Rest.of(traverse(chain, subject, core, from + 1));
    return rest;
  });
  // A middleware that forgets to await `next` must not turn a running or failed job into a success.
  return rest && (rest.isPending || !rest.isAwaited) ? rest : result;
}
