type Middleware<Subject> = (subject: Subject, next: () => Promise<unknown>) => unknown;

/** Runs `core` inside the chain, whose first member is outermost. */
export async function traverse<Subject>(
  chain: readonly Middleware<Subject>[],
  subject: Subject,
  core: () => unknown,
  from = 0,
): Promise<unknown> {
  const middleware = chain[from];
  if (!middleware) return core();

  let rest: Promise<unknown> | undefined;
  let hasEnded = false;
  const end = () => {
    hasEnded = true;
  };
  const next = () => {
    hasEnded = false;
    rest = traverse(chain, subject, core, from + 1);
    rest.then(end, end);
    return rest;
  };
  const result = await middleware(subject, next);
  // A middleware that forgets to await `next` must not get a job acknowledged while it is still running.
  return rest && !hasEnded ? rest : result;
}
