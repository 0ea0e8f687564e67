import type { WorkerInfo } from '../../features/manifest/manifest.js';
import { isOurs, servedQueues } from '../../features/manifest/processes.js';
import { type Census, ExistingJobs } from '../../features/rules/existing-jobs.js';
import type { Action, Rule, Terms } from '../../features/rules/rule.js';
import { Scope } from '../../features/rules/scope.js';
import { addRule, noteSwept, readRules, releaseRule } from '../../features/rules/store.js';
import { Survey } from '../../features/rules/survey.js';
import type { Runtime } from '../../server/runtime.js';
import { YardmasterError } from '../../support/errors.js';
import { boolean, options, Place, quote } from '../../support/options.js';
import { didYouMean, readFleet } from '../workers.js';
import { type ReleaseOptions, type RuleOptions, readRelease, readRequest } from './options.js';

interface Reach {
  /** The names of the known workers that the selector matches. */
  readonly workers: string[];
  /** Why it may not do what was meant, such as that Ruby's servers do not obey it. */
  readonly warnings: string[];
}

/** A rule that has just been made, or the live one that had the same options. Keep its `id` for `release()`. */
export interface NewRule extends Rule, Reach {}

/** What a rule would cover, from a `dryRun`. */
export interface RulePreview extends Terms, Reach, Census {
  /** Tells a preview from a rule that was made. */
  readonly dryRun: true;
}

/** A preview with `dryRun`, and otherwise the rule that was made. */
export type RuleResult<DryRun extends boolean> = DryRun extends true ? RulePreview : NewRule;

/** What this app and the servers know between them. */
interface Site {
  readonly workers: readonly WorkerInfo[];
  readonly queues: readonly string[];
  readonly served: ReadonlySet<string>;
  readonly servedByRuby: ReadonlySet<string>;
}

export async function makeRule(
  runtime: Runtime,
  action: Action,
  given: RuleOptions,
): Promise<NewRule | RulePreview> {
  const { connection } = runtime;
  const { terms, lifetime, force, dryRun, warnings } = readRequest(action, given);
  const site = await describeSite(runtime);
  const scope = new Scope(terms);
  const matched = site.workers.filter((worker) => scope.coversWorker(worker, true));
  const doubts = [...doubtsAbout(terms, site, matched)];
  if (doubts.length > 0 && !force)
    throw new YardmasterError(
      'RULE_REFUSED',
      `${doubts.join(' ')} To make the rule anyway, force it (--force in a terminal).`,
    );

  const reach = {
    workers: matched.map(({ name }) => name),
    warnings: [...warnings, ...doubts, ...caveats(terms, site, matched)],
  };
  const backlog = async () =>
    new ExistingJobs(connection, await Survey.take(connection, site.workers), site.queues, terms);
  if (dryRun) return plain({ dryRun, ...terms, ...reach, ...(await (await backlog()).count()) });

  const id = await addRule(connection, terms, lifetime);
  if (action === 'drop') await noteSwept(connection, id, await (await backlog()).drop());
  if (terms.to) await noteSwept(connection, id, await (await backlog()).reroute(id));
  return plain({ ...(await findRule(runtime, id)), ...reach });
}

export async function release(runtime: Runtime, givenId: string, given: ReleaseOptions): Promise<Rule> {
  const { id, by, rate } = readRelease(givenId, given);
  const { state, releaseRate, releasedBy } = await findRule(runtime, id);
  await releaseRule(
    runtime.connection,
    id,
    releasedBy ?? by,
    rate ?? (state === 'live' ? releaseRate : undefined),
  );
  return plain(await findRule(runtime, id));
}

export async function rules({ connection }: Runtime, given: { all?: boolean }): Promise<Rule[]> {
  const { all } = options({ all: boolean })(given, Place.inCode('rules'));
  const found = await readRules(connection, all ? 'all' : 'current');
  return plain(found.filter(({ state }) => all || state !== 'ended'));
}

async function findRule({ connection }: Runtime, id: string): Promise<Rule> {
  const found = (await readRules(connection, 'all')).find((rule) => rule.id === id);
  if (found) return found;
  throw new YardmasterError(
    'UNKNOWN_RULE',
    `There is no rule ${quote(id)}. \`yardmaster rules\` lists them.`,
  );
}

async function describeSite(runtime: Runtime): Promise<Site> {
  const { processes, manifests, workers } = await readFleet(runtime);
  const served = servedQueues(processes);
  const queues = [
    ...manifests.flatMap(({ queues }) => queues),
    ...workers.map(({ queue }) => queue),
    ...served,
  ];
  const servedByRuby = servedQueues(processes.filter((process) => !isOurs(process)));
  return { workers, served, servedByRuby, queues: [...new Set(queues)] };
}

/** Why the rule may be a slip. */
function* doubtsAbout(
  { selector, queue, to }: Terms,
  site: Site,
  matched: readonly WorkerInfo[],
): Iterable<string> {
  if (site.workers.length === 0) {
    yield 'No server has published any workers here: check the address of Redis and the prefix.';
  } else if (matched.length === 0) {
    const names = site.workers.map(({ name }) => name);
    const named = /^worker_name *= *([^,&|]+)$/.exec(selector)?.[1];
    yield `The selector ${quote(selector)} matches no known worker.${didYouMean(named ?? '', names)}`;
  }
  if (queue && !site.queues.includes(queue))
    yield `There is no queue ${queue}.${didYouMean(queue, site.queues)}`;
  if (to && !site.served.has(to)) yield `No server is listening to queue ${to}, so its jobs would not run.`;
  if (to && site.servedByRuby.has(to) && matched.some(({ canPerform }) => canPerform))
    yield `Sidekiq is serving queue ${to}, and would take jobs that are Yardmaster's to perform.`;
}

function caveats({ queue }: Terms, site: Site, matched: readonly WorkerInfo[]): string[] {
  const whoObeys = "Only Yardmaster's servers obey rules, and Ruby's do not.";
  if (queue && site.servedByRuby.has(queue)) return [`Sidekiq is serving queue ${queue}. ${whoObeys}`];
  const elsewhere = matched.filter(({ canPerform }) => !canPerform);
  if (elsewhere.length === 0) return [];
  const who = `${elsewhere[0]?.name}${elsewhere.length > 1 ? ` and ${elsewhere.length - 1} more` : ''}`;
  return [`No known server can perform ${who}. ${whoObeys}`];
}

/** Without `undefined` members, so that it equals what `--json` prints. */
function plain<T>(value: T): T {
  return JSON.parse(JSON.stringify(value));
}
