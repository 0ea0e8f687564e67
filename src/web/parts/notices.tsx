// The banners at the top of every page.
import { effect, reach } from '../../features/rules/words.js';
import type { Rule } from '../../index.js';
import type { Operation } from '../operations.js';
import { link } from '../params.js';
import { capitalized, count, jobs, span } from './format.js';
import { CommandLine } from './forms.js';
import { ActionLink } from './text.js';

const MOST_RULES_NAMED = 2;

/** It is always there, for the browser's script to fill in. */
export function OutageNotice({ reason, age }: { reason: string | undefined; age: number | undefined }) {
  return (
    <p id="outage" class="notice bad" role="alert" hidden={!reason}>
      <span>
        <strong id="outage-reason">{reason}</strong>{' '}
        <span id="outage-age">
          {reason &&
            (age === undefined ? 'There is no earlier data to show.' : `The data below is ${span(age)} old.`)}
        </span>
      </span>
    </p>
  );
}

export function RulesNotice({ rules }: { rules: readonly Rule[] }) {
  const others = rules.length - MOST_RULES_NAMED;
  return (
    <>
      {rules.slice(0, MOST_RULES_NAMED).map((rule) => (
        <p class="notice rule">
          <span>
            <a href="rules">{rule.state === 'live' ? capitalized(effect(rule)) : 'Releasing'}</a>{' '}
            <code>{reach(rule)}</code> ·{' '}
            {rule.waiting > 0 ? `${jobs(rule.waiting)} waiting` : `${jobs(rule.hits)} met`}
          </span>
          {rule.state === 'live' && <ActionLink href={link('release', { id: rule.id })}>Release</ActionLink>}
        </p>
      ))}
      {others > 0 && (
        <p class="notice rule">
          <a href="rules">And {count(others)} more in force</a>
        </p>
      )}
    </>
  );
}

export function OperationNotice({ operation }: { operation: Operation }) {
  const { id, work, outcome, progress } = operation;
  if (outcome instanceof Error) {
    return (
      <p class="notice bad" role="alert">
        {work.title} did not finish, and may be done in part. {outcome.message}
      </p>
    );
  }
  if (outcome) {
    return (
      <p class="notice" role="status">
        <strong>{outcome}</strong> <CommandLine command={work.command} />
      </p>
    );
  }
  return (
    <form class="notice" method="post" action={link('stop', { id })}>
      <span>
        <strong>{work.title}</strong> is under way. {progress && `${jobs(progress.count)} done.`}
      </span>
      {progress && <progress value={progress.scanned} max={progress.total} />}
      {progress && <button type="submit">Stop</button>}
    </form>
  );
}
