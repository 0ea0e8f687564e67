// A rule's terms in words, for the command and the dashboard.
import { formatDuration } from '../../support/duration.js';
import type { Rate, Terms } from './rule.js';

export function effect(terms: Terms): string {
  const target = terms.rate
    ? formatRate(terms.rate)
    : terms.concurrency
      ? `${terms.concurrency} at once`
      : terms.to;
  return target ? `${terms.action} to ${target}` : terms.action;
}

export function reach({ selector, args = {}, queue }: Terms): string {
  const values = Object.entries(args).map(([path, value]) => ` ${path}=${value}`);
  return `${selector}${values.length > 0 ? ` with${values.join(',')}` : ''}${queue ? ` on ${queue}` : ''}`;
}

export function formatRate({ limit, per }: Rate): string {
  return `${limit}/${formatDuration(per).replace(/^1(?=[smhd]$)/, '')}`;
}
